package bench

import (
	"context"
	"database/sql"
	"errors"

	"github.com/tablebroker/tablebroker/internal/sqlerror"
)

// This file is a re-implementation of the pattern of NServiceBus's SQL Server
// transport, in its native-transaction mode. It is not that product.
const (
	tableQueue = `IF OBJECT_ID(N'{s}.TableQueue') IS NULL
		BEGIN
			CREATE TABLE {s}.TableQueue (Id uniqueidentifier NOT NULL, Recoverable bit NOT NULL, Expires datetime NULL,
				Headers nvarchar(max) NOT NULL, Body varbinary(max) NULL, RowVersion bigint IDENTITY NOT NULL);
			CREATE INDEX ByVersion ON {s}.TableQueue (RowVersion);
			CREATE INDEX ByExpiry ON {s}.TableQueue (Expires) INCLUDE (Id, RowVersion) WHERE Expires IS NOT NULL;
		END;`
	tableSend    = `INSERT INTO {s}.TableQueue (Id, Recoverable, Headers, Body) VALUES (NEWID(), 1, N'{}', @Bytes);`
	tableReceive = `DELETE FROM {s}.TableQueue
		OUTPUT deleted.Id, deleted.Expires, deleted.Headers, deleted.Body
		WHERE RowVersion = (SELECT TOP (1) RowVersion FROM {s}.TableQueue WITH (UPDLOCK, READPAST, ROWLOCK) ORDER BY RowVersion);`
)

// inTransaction costs two round trips besides those of work, as the pattern's client does.
func (r *Harness) inTransaction(ctx context.Context, work func(*sql.Tx) error) error {
	tx, err := r.conn.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		return errors.Join(sqlerror.Explain(err), tx.Rollback())
	}
	return tx.Commit()
}

func sendToTable(ctx context.Context, r *Harness) (float64, error) {
	statement := r.Named(tableSend)
	return Rate(r.Size(2000), func() error {
		return r.inTransaction(ctx, func(tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, statement, sql.Named("Bytes", []byte(Body)))
			return err
		})
	})
}

func drainTable(ctx context.Context, r *Harness) (float64, error) {
	count := r.Size(2000)
	if err := r.exec(ctx, "TRUNCATE TABLE {s}.TableQueue;"); err != nil {
		return 0, err
	}
	if err := r.repeat(ctx, count, "DECLARE @Bytes varbinary(max) = CAST(CAST(@Body AS varchar(max)) AS varbinary(max)); "+tableSend); err != nil {
		return 0, err
	}
	receive, handler := r.Named(tableReceive), r.name("Handle")
	rate, err := Rate(count, func() error {
		return r.inTransaction(ctx, func(tx *sql.Tx) error {
			body, err := receiveFromTable(ctx, tx, receive)
			if err == nil {
				_, err = tx.ExecContext(ctx, handler, sql.Named("Body", string(body)))
			}
			return err
		})
	})
	if err != nil {
		return 0, err
	}
	return rate, r.expectRows(ctx, count)
}

func receiveFromTable(ctx context.Context, tx *sql.Tx, statement string) (body []byte, err error) {
	rows, err := tx.QueryContext(ctx, statement)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var id, headers sql.RawBytes
		var expires sql.NullTime
		if err := rows.Scan(&id, &expires, &headers, &body); err != nil {
			return nil, err
		}
	}
	return body, rows.Err()
}
