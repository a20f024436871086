package security_test

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/sqlerror"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

const work = `
	CREATE TABLE dbo.Done (Body nvarchar(200) NULL);
	GO
	CREATE` + workProcedure

const workProcedure = ` PROCEDURE dbo.Work @Body nvarchar(200) AS INSERT INTO dbo.Done (Body) VALUES (@Body);`

// user is a login of the test's own, connected to its database.
type user struct {
	*testdb.DB
	t    *testing.T
	name string
}

// newUser makes a login and its user, and runs setUp as the owner, with $ for the user's name.
func newUser(t *testing.T, owner *testdb.DB, setUp string) user {
	t.Helper()
	owner = owner.For(t)
	name, password := "tablebroker_test_"+strings.ToLower(rand.Text()[:8]), "a-1"+rand.Text()
	owner.Run(fmt.Sprintf("CREATE LOGIN %s WITH PASSWORD = '%s';", name, password))
	t.Cleanup(func() {
		testdb.WaitUntil(t, "the login's sessions to end", func() bool { return owner.Try("DROP LOGIN "+name) == nil })
	})
	owner.Run(strings.ReplaceAll("CREATE USER $ FOR LOGIN $;\nGO\n"+setUp, "$", name))
	return user{owner.As(name, password), t, name}
}

// isDenied requires that the engine itself refuses each statement.
func (u user) isDenied(statements ...string) {
	u.t.Helper()
	for _, statement := range statements {
		cause, _ := sqlerror.Cause(u.Try(statement))
		require.Regexp(u.t, "permission (was )?denied", cause.Message, statement)
	}
}
