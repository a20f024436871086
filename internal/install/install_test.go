package install_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/tablebroker/tablebroker/internal/dbinfo"
	"github.com/tablebroker/tablebroker/internal/install"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

func TestUpgradeKeepsRowsAndWhatIsNotOurs(t *testing.T) {
	eachWay(t, func(t *testing.T, d *testdb.DB, apply func(files) error) {
		require.NoError(t, apply(first))
		d.Run(`INSERT INTO broker._Messages (Id, Body) VALUES (4, N'kept');
GO
CREATE PROCEDURE broker._Run_1 AS SELECT 1;
GO
CREATE PROCEDURE broker.Mine AS SELECT 1;`)

		require.NoError(t, apply(second))
		require.NoError(t, apply(second))

		require.Equal(t, 2, version(d))
		require.Equal(t, "kept", testdb.Value[string](d, "SELECT Body FROM broker.Bodies;"))
		require.Equal(t, 8, testdb.Value[int](d, "SELECT Twice FROM broker._Rows;"))
		require.Equal(t, 4, testdb.Value[int](d, "SELECT Id FROM broker.Reshaped;"))
		require.Equal(t, "it's 2", testdb.Value[string](d, "EXEC broker.Answer;"))
		require.False(t, exists(d, "broker.Retired"))
		require.True(t, exists(d, "broker._Run_1"))
		require.True(t, exists(d, "broker.Mine"))
	})
}

// grants lists the permissions on the objects of the broker schema.
func grants(t *testing.T, d *testdb.DB) []string {
	query := `SELECT CONCAT(OBJECT_NAME(major_id), N' ', USER_NAME(grantee_principal_id), N' ', permission_name COLLATE DATABASE_DEFAULT)
FROM sys.database_permissions WHERE class = 1 AND OBJECT_SCHEMA_NAME(major_id) = N'broker';`
	if testdb.Engine(t) == dbinfo.Babelfish {
		query = `SELECT CONCAT(CAST(o.name AS text), N' ', CAST(CAST(a.grantee AS int) AS text), N' ', a.privilege_type)
FROM (SELECT relname AS name, relnamespace AS namespace_id, relacl AS acl FROM pg_catalog.pg_class
    UNION ALL SELECT proname, pronamespace, proacl FROM pg_catalog.pg_proc) AS o
CROSS APPLY pg_catalog.aclexplode(o.acl) AS a WHERE CAST(o.namespace_id AS int) = SCHEMA_ID(N'broker') AND a.grantee <> a.grantor;`
	}
	return testdb.Column[string](d, query)
}

func TestUpgradeKeepsGrants(t *testing.T) {
	testdb.Require(t, testdb.Permissions)
	eachWay(t, func(t *testing.T, d *testdb.DB, apply func(files) error) {
		require.NoError(t, apply(first))
		d.Run(`CREATE ROLE [Night Shift];
GO
GRANT SELECT ON broker.Bodies TO [Night Shift];
GRANT SELECT ON broker._Rows TO public;
GRANT EXECUTE ON broker._Twice TO [Night Shift];
GRANT EXECUTE ON broker.Answer TO [Night Shift];`)
		before := grants(t, d)
		require.Len(t, before, 4)

		require.NoError(t, apply(second))

		require.ElementsMatch(t, before, grants(t, d))
	})
}

func TestUpgradeDoesNotTurnASchemaGrantIntoLastingOnes(t *testing.T) {
	testdb.Require(t, testdb.Permissions)
	eachWay(t, func(t *testing.T, d *testdb.DB, apply func(files) error) {
		require.NoError(t, apply(first))
		d.Run("CREATE ROLE Visitors;\nGO\nGRANT SELECT, EXECUTE ON SCHEMA::broker TO Visitors;")

		require.NoError(t, apply(second))

		d.Run("REVOKE SELECT, EXECUTE ON SCHEMA::broker FROM Visitors;")
		require.Empty(t, grants(t, d))
	})
}

func TestFailedUpgradeChangesNothing(t *testing.T) {
	eachWay(t, func(t *testing.T, d *testdb.DB, apply func(files) error) {
		require.NoError(t, apply(first))

		err := apply(second.with(files{
			"procedures/c/_AfterInstall.sql": "CREATE OR ALTER PROCEDURE broker._AfterInstall AS THROW 50123, N'at the last step', 1;",
		}))

		require.ErrorContains(t, err, "at the last step")
		require.Equal(t, 1, version(d))
		require.Equal(t, "it's 1", testdb.Value[string](d, "EXEC broker.Answer;"))
		require.True(t, exists(d, "broker.Retired"))
		require.NoError(t, apply(second))
	})
}

func TestForeignSchemaIsRefused(t *testing.T) {
	eachWay(t, func(t *testing.T, d *testdb.DB, apply func(files) error) {
		d.Run("CREATE SCHEMA broker;\nGO\nCREATE TABLE broker._Messages (Trade int);")

		require.ErrorContains(t, apply(first), "not Tablebroker's")
		require.ErrorContains(t, install.Uninstall(t.Context(), d.DB.DB, true), "not Tablebroker's")

		require.False(t, exists(d, "broker._SchemaVersion"))
		require.True(t, exists(d, "broker._Messages"))
	})
}

func TestNewerSchemaIsRefused(t *testing.T) {
	eachWay(t, func(t *testing.T, d *testdb.DB, apply func(files) error) {
		require.NoError(t, apply(second))

		require.ErrorContains(t, apply(first), "newer broker schema than version 1")
		require.ErrorContains(t, d.Try(first.release(t).UninstallScript(true)), "newer broker schema than version 1")

		require.Equal(t, "it's 2", testdb.Value[string](d, "EXEC broker.Answer;"))
	})
}

func TestInstallTouchesOnlyWhatDiffers(t *testing.T) {
	t.Parallel()
	d := testdb.Empty(t)
	require.Equal(t, install.Result{From: 0, To: 1, Modules: 8}, first.mustInstall(t, d))

	require.Equal(t, install.Result{From: 1, To: 1}, first.mustInstall(t, d))
	require.Equal(t, 1, testdb.Value[int](d, "SELECT COUNT(*) FROM broker._Hooks;"))

	d.Run("DROP VIEW broker.Bodies;\nGO\nALTER PROCEDURE broker.Answer AS SELECT N'edited';")
	require.Equal(t, install.Result{From: 1, To: 1, Modules: 2}, first.mustInstall(t, d))
	require.Equal(t, 3, testdb.Value[int](d, "SELECT N FROM broker._Table(3);"))
	require.Equal(t, "it's 1", testdb.Value[string](d, "EXEC broker.Answer;"))
	require.Equal(t, install.Result{From: 1, To: 1}, first.mustInstall(t, d))

	withFunction := first.with(files{"procedures/c/_Twice.sql": second["procedures/c/_Twice.sql"]})
	require.Equal(t, 3, withFunction.mustInstall(t, d).Modules, "the function and the two views over it")

	require.Equal(t, 1, withFunction.with(files{"procedures/c/Retired.sql": ""}).mustInstall(t, d).Modules)
	require.False(t, exists(d, "broker.Retired"))
}

func TestInstallsAtOnceTakeTurns(t *testing.T) {
	t.Parallel()
	d := testdb.Empty(t)
	var group errgroup.Group
	for range 3 {
		group.Go(func() error { _, err := first.install(t, d); return err })
	}
	require.NoError(t, group.Wait())
	require.Equal(t, 1, testdb.Value[int](d, "SELECT COUNT(*) FROM broker._Hooks;"))
}

func TestUpgradeScriptNeedsItsStartingVersion(t *testing.T) {
	t.Parallel()
	d := testdb.Empty(t)
	upgrade := second.script(t, 1)
	require.NotContains(t, upgrade, "CREATE TABLE broker._Messages")

	require.ErrorContains(t, d.Try(upgrade), "upgrades from schema version 1")
	require.False(t, hasSchema(d))

	first.mustInstall(t, d)
	d.Run(upgrade)
	require.Equal(t, install.Result{From: 2, To: 2}, second.mustInstall(t, d))

	_, err := second.release(t).Script(3)
	require.ErrorContains(t, err, "the latest is 2")
}

func TestMalformedReleaseIsRefused(t *testing.T) {
	t.Parallel()
	for want, changes := range map[string]files{
		"broker.Answer":     {"procedures/c/Answer.sql": "CREATE OR ALTER PROCEDURE broker.Other AS SELECT 1;"},
		"must be one batch": {"procedures/c/Answer.sql": first["procedures/c/Answer.sql"] + "\nGO\nSELECT 1;"},
		"the same name":     {"procedures/d/Answer.sql": first["procedures/c/Answer.sql"]},
		"depends on itself": {"procedures/b/_Rows.sql": "CREATE OR ALTER VIEW broker._Rows AS SELECT Body FROM broker.Bodies;"},
	} {
		_, err := first.with(changes).load()
		require.ErrorContains(t, err, want)
	}
}
