package analysis_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/testdb"
)

func (f fixture) isAnalysisCurrent() bool {
	f.t.Helper()
	return testdb.Value[int](f, subjectQueue+`SELECT COUNT(*) FROM broker._HandlerAnalyses AS a JOIN broker._HandlerVersions AS v ON v.QueueId = a.QueueId
		WHERE a.QueueId = @QueueId AND a.HandlerVersion = v.Version`) == 1
}

func TestVersionsFollowDependencies(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.Run(`CREATE TABLE dbo.Bare (N int NULL)`)
	f.analyzeBody(`EXEC dbo.Guarded EXEC dbo.Late INSERT dbo.Validated SELECT dbo.GetRegion() FROM dbo.Visible INSERT dbo.Bare VALUES (1) DELETE dbo.Parent`)

	f.Run(`INSERT dbo.Bare VALUES (1); TRUNCATE TABLE dbo.Bare; CREATE INDEX ByN ON dbo.Bare (N); DROP INDEX ByN ON dbo.Bare; CREATE TABLE dbo.Unrelated (N int);
		GO
		ALTER PROCEDURE dbo.Dynamic AS PRINT 1;`)
	require.True(t, f.isAnalysisCurrent(), "after traffic, index changes and changes to other objects")

	changes := []string{
		"ALTER PROCEDURE dbo.Guarded @N int = 0 AS PRINT 1",
		"DROP PROCEDURE dbo.Guarded\nGO\nCREATE PROCEDURE dbo.Guarded AS PRINT 1",
		"CREATE PROCEDURE dbo.Late AS PRINT 1",
		"DROP PROCEDURE dbo.Late",
		"DROP FUNCTION dbo.GetRegion\nGO\nCREATE FUNCTION dbo.GetRegion () RETURNS int AS BEGIN RETURN 1; END",
		"DROP VIEW dbo.Visible\nGO\nCREATE VIEW dbo.Visible AS SELECT 1 AS N",
		"CREATE TRIGGER dbo.Added ON dbo.Bare AFTER INSERT AS PRINT 1",
		"DROP TRIGGER dbo.Added",
		"ALTER TABLE dbo.Bare ADD Host nvarchar(128) NULL DEFAULT HOST_NAME()",
		"CREATE TABLE dbo.SecondChild (N int NULL REFERENCES dbo.Parent (N) ON DELETE CASCADE)",
	}
	if testdb.Has(t, testdb.Synonyms) {
		changes = append(changes, "ALTER TRIGGER dbo.Validate ON dbo.Validated AFTER INSERT AS PRINT 1", "ALTER VIEW dbo.Visible AS SELECT 2 AS N",
			"CREATE SYNONYM dbo.Late FOR dbo.Write", "DROP SYNONYM dbo.Late; CREATE SYNONYM dbo.Late FOR dbo.Template")
	}
	for _, change := range changes {
		f.Run(change)
		require.False(t, f.isAnalysisCurrent(), change)
		f.analyzeSubject()
		require.True(t, f.isAnalysisCurrent(), change)
	}

	t.Run("a chain of calls deeper than procedures can nest", func(t *testing.T) {
		f := f.forTest(t)
		f.Run(`CREATE PROCEDURE dbo.Level0 AS EXEC dbo.WriteAndThrow`)
		for level := range 40 {
			f.Run(fmt.Sprintf(`CREATE PROCEDURE dbo.Level%d AS IF 1 = 1 EXEC dbo.Level%d ELSE EXEC dbo.Level%[2]d`, level+1, level))
		}
		requireResult(t, "dbo.WriteAndThrow can raise", f.analyzeBody(`EXEC dbo.Level40`))
	})

	f.Run(`DROP PROCEDURE dbo.Subject`)
	require.Equal(t, 1, testdb.Value[int](f, subjectQueue+`SELECT COUNT(*) FROM broker._HandlerVersions WHERE QueueId = @QueueId AND Version IS NULL`))
}
