package migration

import (
	"fmt"

	"github.com/tablebroker/tablebroker/internal/tsql"
)

// LockOwner says when an application lock is released.
type LockOwner string

// A lock lasts until the end of its transaction or of its session.
const (
	TransactionLock LockOwner = "Transaction"
	SessionLock     LockOwner = "Session"
)

// LockSQL returns statements that wait for an exclusive application lock in the
// current database, whose name is part of the lock's because Babelfish shares
// locks between databases.
func LockSQL(name string, owner LockOwner) string {
	return fmt.Sprintf(`DECLARE @LockName nvarchar(255) = CONCAT(%s, N' in ', DB_NAME()), @LockResult int;
EXEC @LockResult = sp_getapplock @Resource = @LockName, @LockMode = 'Exclusive', @LockOwner = '%s', @LockTimeout = -1;
IF @LockResult < 0
    THROW 50000, N'The wait for another install or migration to finish was ended. Try again.', 1;
`, tsql.QuoteString(name), owner)
}
