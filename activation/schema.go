package activation

import (
	"context"
	"errors"
	"fmt"

	"github.com/tablebroker/tablebroker/internal/dbinfo"
	"github.com/tablebroker/tablebroker/internal/session"
	"github.com/tablebroker/tablebroker/internal/sqlerror"
	brokersql "github.com/tablebroker/tablebroker/sql"
)

// ErrSchemaVersion matches the error of an activator whose database has no
// broker, or one of another version.
var ErrSchemaVersion = errors.New("the broker schema is not the one that this activator knows")

// cannotOpenDatabase is transient during a failover, but at the start it means a wrong name.
const cannotOpenDatabase = 4060

// awaitSchema waits out an outage, and then checks the schema.
func (a *Activator) awaitSchema(ctx context.Context, first bool) error {
	link := a.sessions.Link()
	defer link.Release()
	for retry := newBackoff(); ; {
		err := link.Do(ctx, requestTimeout, checkSchema)
		_, refused := sqlerror.Cause(err)
		refused = refused && (!sqlerror.IsTransient(err) || sqlerror.HasNumber(err, cannotOpenDatabase))
		if err == nil || errors.Is(err, ErrSchemaVersion) || (first && refused) || ctx.Err() != nil {
			return sqlerror.Explain(err)
		}
		a.log.Warn().Err(sqlerror.Explain(err)).Msg("cannot reach the database; trying again")
		if !retry.wait(ctx) {
			return ctx.Err()
		}
	}
}

func checkSchema(ctx context.Context, s *session.Session) error {
	version, err := dbinfo.InstalledVersion(ctx, s)
	switch known := brokersql.SchemaVersion(); {
	case err != nil:
		return err
	case version == 0:
		return fmt.Errorf("%w: it is not installed in this database, or this login may not see it; run `activator install`", ErrSchemaVersion)
	case version < known:
		return fmt.Errorf("%w: the database has version %d, not %d; run `activator install` to upgrade it", ErrSchemaVersion, version, known)
	case version > known:
		return fmt.Errorf("%w: the database has version %d, not %d; run a newer activator", ErrSchemaVersion, version, known)
	}
	return nil
}
