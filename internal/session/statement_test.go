package session

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFindEffect(t *testing.T) {
	for _, batch := range []string{
		"dbo.usp_Work", "[usp Work]", "usp_Work 1", "/* a comment */ exec dbo.usp_Work", "EXEC @Code = usp_Work", "EXEC @Name", "EXEC (N'SELECT 1')",
		"sp_executesql", "EXEC broker.dbo.usp_Work", "INSERT INTO t EXECUTE usp_Work", "EXEC broker.Send @h; EXEC usp_Work", "EXECUTE AS USER = 'u'",
		"SET NOCOUNT, XACT_ABORT ON", "SET LOCK_TIMEOUT -1", "SET CONTEXT_INFO @p1", "SELECT 1 AS n INTO #t", "CREATE TABLE [#t] (n int)",
		"DECLARE c CURSOR FOR SELECT 1", "SELECT 1; USE other", "SELECT 'unclosed",
	} {
		assert.NotZero(t, findEffect(batch), batch)
	}
	for _, batch := range []string{
		"", "broker.Enqueue", "[broker].[Send]", "EXEC broker.Send @p1", "EXEC @Code = Broker.Send @p1", "UPDATE t SET n = 1, m = 2", "UPDATE t SET n += 1",
		"UPDATE t SET t.n = 1", "DECLARE @n int; SET @n = 1", "SELECT N'EXEC #1' -- USE", "SELECT [Open], Order# FROM t", ";WITH c AS (SELECT 1 AS n) SELECT n FROM c",
	} {
		assert.Zero(t, findEffect(batch), batch)
	}
}

func FuzzCallAfterAnyBatchIsFound(f *testing.F) {
	f.Add("UPDATE t SET n = 1")
	f.Fuzz(func(t *testing.T, batch string) {
		assert.NotZero(t, findEffect(batch+"\n;EXEC dbo.usp_Work"))
	})
}
