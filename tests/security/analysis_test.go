package security_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/testdb"
)

func TestTheActivatorAnalysesAsTheDeclarerDoes(t *testing.T) {
	t.Parallel()
	d := withQueues(t, testdb.Permissions)
	d.Run(`CREATE SCHEMA audit;
		GO
		CREATE TABLE audit.Trail (Tenant int NULL DEFAULT CAST(SESSION_CONTEXT(N'Tenant') AS int), Body nvarchar(200) NULL);
		GO
		CREATE TRIGGER dbo.Audit ON dbo.Done AFTER INSERT AS INSERT INTO audit.Trail (Body) SELECT Body FROM inserted;`)
	u := newUser(t, d, `ALTER ROLE broker_activator ADD MEMBER $`)
	if !testdb.Has(t, testdb.OwnershipChaining) {
		d.Run(`GRANT EXECUTE ON dbo.Work TO broker_activator; GRANT INSERT ON dbo.Done TO broker_activator; GRANT INSERT ON audit.Trail TO broker_activator;`)
	}
	const analysis = `SELECT CONCAT(a.HandlerVersion, N' ', a.Reason, N' ', q.ContextKeys)
		FROM broker._HandlerAnalyses AS a JOIN broker._Queues AS q ON q.QueueId = a.QueueId WHERE q.Name = N'dbo.Work'`

	d.Run(`EXEC dbo.WorkAsync N'called'`)
	testdb.StartActivator(t, "run", "--dsn", u.DSN)
	// The call was sent before the activator found the key that the new trigger's table reads.
	testdb.WaitFor(d, 51106, `SELECT ErrorNumber FROM broker.ErroredMessages WHERE QueueName = N'dbo.Work'`)
	d.Run(`EXEC broker.RetryErrored @Queue = N'dbo.Work'`)
	testdb.WaitFor(d, "called", `SELECT Body FROM audit.Trail`)
	byActivator := testdb.Value[string](d, analysis)
	require.Contains(t, byActivator, "Tenant")
	d.Run(`EXEC broker.MakeAsync N'dbo.Work'`)
	require.Equal(t, byActivator, testdb.Value[string](d, analysis))
}
