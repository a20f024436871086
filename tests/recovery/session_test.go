package recovery_test

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tablebroker/tablebroker/activation"
	"github.com/tablebroker/tablebroker/conversation"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

func TestGoHandlerSessionState(t *testing.T) {
	t.Parallel()
	d := testdb.New(t)
	const setContext = `EXEC sp_set_session_context N'Tenant', N'left';`
	const declareCursor = `DECLARE Leftover CURSOR FOR SELECT PassCount FROM $.Barrier; OPEN Leftover;`
	runQueueTests(t, d, d.DSN, queueTests{
		"context set through EXEC":               newSessionStateTest(setContext, `EXEC $.ChangeSession;`),
		"context set through a bare name":        newSessionStateTest(setContext, `$.ChangeSession`),
		"CONTEXT_INFO set by dynamic SQL":        newSessionStateTest(`SET CONTEXT_INFO 0x41;`, `DECLARE @Batch nvarchar(99) = N'EXEC $.ChangeSession'; EXEC (@Batch);`),
		"a cursor opened by a procedure":         newSessionStateTest(declareCursor, `EXECUTE $.ChangeSession;`),
		"a cursor opened by a statement":         newSessionStateTest(`RETURN;`, declareCursor),
		"an option set by a procedure":           newSessionStateTest(`SET LOCK_TIMEOUT 50000;`, `EXEC $.ChangeSession;`),
		"a temporary table of a procedure":       newSessionStateTest(`CREATE TABLE #Leftover (Number int);`, `EXEC $.ChangeSession;`),
		"a call survives the handler's rollback": testCallSurvivesHandlerRollback,
		"plain handlers keep their batches":      testPlainHandlerKeepsBatches,
	})
}

// newSessionStateTest has each call record the state of its session, and then run statement. A cursor that is left fails the next call.
func newSessionStateTest(procedureBody, statement string) func(*testing.T, testQueue) {
	return func(t *testing.T, q testQueue) {
		q.runScript(`CREATE PROCEDURE $.ChangeSession AS ` + procedureBody)
		q.send("a", "b", "c")
		q.startActivator(func(ctx context.Context, tx *sql.Tx, message activation.Message) error {
			var tenant sql.NullString
			var contextInfo []byte
			if err := tx.QueryRowContext(ctx, `SELECT CAST(SESSION_CONTEXT(N'Tenant') AS nvarchar(20)), CONTEXT_INFO() WHERE @@LOCK_TIMEOUT = -1`).Scan(&tenant, &contextInfo); err != nil {
				return err
			}
			if _, err := tx.ExecContext(ctx, q.expand(statement)); err != nil {
				return err
			}
			message.Body += tenant.String + strings.Trim(string(contextInfo), "\x00")
			return q.recordBody(ctx, tx, message)
		})
		q.waitUntilEmpty()
		assert.Empty(t, q.getErrored())
		assert.Equal(t, []string{"a", "b", "c"}, q.getHandled())
	}
}

func testCallSurvivesHandlerRollback(t *testing.T, q testQueue) {
	q.runScript(`CREATE PROCEDURE $.WriteLog @Text nvarchar(200) AS INSERT INTO $.Handled VALUES (@Text);
		GO
		EXEC broker.MakeAsync N'$.WriteLog', @SurviveRollback = 1;`)
	q.send("fails", "succeeds")
	q.startActivator(func(ctx context.Context, tx *sql.Tx, message activation.Message) error {
		_, err := tx.ExecContext(ctx, q.expand(`EXEC $.WriteLogAsync @p1;`), message.Body)
		if err == nil && message.Body == "fails" {
			return errors.New("the handler failed")
		}
		return err
	})
	q.waitUntilEmpty()
	assert.Equal(t, []string{"fails 51108 1"}, q.getErrored())
	assert.Equal(t, 2, testdb.Value[int](q, `SELECT COUNT(*) FROM broker.Messages WHERE QueueName = @p1`, q.name+".WriteLog"))
}

func testPlainHandlerKeepsBatches(t *testing.T, q testQueue) {
	q.runScript(`EXEC broker.DeclareQueue N'$ replies'; EXEC broker.DeclareService N'$ replies', N'$ replies', N'DEFAULT';`)
	assert.NoError(t, conversation.EnqueueMany(t.Context(), q, q.name, conversation.Batch{Items: slices.Repeat([]conversation.Item{{Body: "a"}}, 100)}))
	var previous *sql.Tx
	sharedTransaction := make(chan struct{}, 100)
	q.startActivator(func(ctx context.Context, tx *sql.Tx, message activation.Message) error {
		if tx == previous {
			sharedTransaction <- struct{}{}
		}
		previous = tx
		if _, err := conversation.Enqueue(ctx, tx, q.name+" replies", conversation.Message{}); err != nil {
			return err
		}
		return q.recordBody(ctx, tx, message)
	})
	q.waitUntilEmpty()
	assert.NotEmpty(t, sharedTransaction)
}
