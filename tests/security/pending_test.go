package security_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tablebroker/tablebroker/internal/testdb"
)

func TestACallerOfAWrapperFlushesItsPendingCalls(t *testing.T) {
	t.Parallel()
	d := withQueues(t, testdb.Permissions)
	d.Run(`EXEC broker.MakeAsync N'dbo.Work', @SurviveRollback = 1, @OrderingParameter = N'@Body', @ContextKeys = N'Day';`)
	grants := `GRANT EXECUTE ON dbo.WorkAsync TO $;`
	if !testdb.Has(t, testdb.OwnershipChaining) {
		grants += `ALTER ROLE broker_sender ADD MEMBER $;`
	}
	u := newUser(t, d, grants)
	u.Run(`DECLARE @Day date = '20240203'; EXEC sp_set_session_context N'Day', @Day;
		BEGIN TRANSACTION; EXEC dbo.WorkAsync N'committed é'; COMMIT;
		BEGIN TRANSACTION; EXEC dbo.WorkAsync N'rolled back'; ROLLBACK;
		EXEC broker.Flush;`)
	assert.Equal(t, 2, testdb.Value[int](d, `SELECT COUNT(*) FROM broker.Calls WHERE SenderLogin = @p1`, u.name))
}
