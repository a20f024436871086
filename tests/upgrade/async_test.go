package upgrade_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/testdb"
)

func TestUpgradeConvertsWaitingCalls(t *testing.T) {
	t.Parallel()
	d := testdb.Empty(t)
	d.Run(string(decompress(t, releasedScript)))
	const label = "😀 \"%1E\\\x1e\x1f"
	d.Run(`CREATE TABLE dbo.Done (Id int IDENTITY PRIMARY KEY, Item nvarchar(200) NOT NULL);
		GO
		CREATE PROCEDURE dbo.usp_Keyed @Customer nvarchar(5), @Step int, @SenderLogin sysname = NULL AS
			INSERT INTO dbo.Done (Item) VALUES (CONCAT(@Step, N' ', CAST(SESSION_CONTEXT(N'Label') AS nvarchar(50)), CAST(SESSION_CONTEXT(N'TenantId') AS int),
				CASE WHEN @SenderLogin = SUSER_SNAME() THEN N'.' END));
		GO
		CREATE PROCEDURE dbo.usp_Plain AS RETURN;
		GO
		CREATE PROCEDURE dbo.usp_Logger AS INSERT INTO dbo.Done (Item) VALUES (COALESCE(ERROR_MESSAGE(), N'logged'));
		GO
		EXEC broker.MakeAsync N'dbo.usp_Keyed', @OrderingParameter = N'@Customer', @ContextKeys = N'Label, TenantId', @MaxQueueReaders = 4;
		EXEC broker.MakeAsync N'dbo.usp_Plain'; EXEC broker.MakeAsync N'dbo.usp_Logger';`)
	d.Session().Run(`EXEC dbo.usp_KeyedAsync N'Acme', 1;
		DECLARE @TenantId int = 42, @Label nvarchar(50) = @p1;
		EXEC sp_set_session_context N'Label', @Label; EXEC sp_set_session_context N'TenantId', @TenantId;
		EXEC dbo.usp_KeyedAsync N'ACME', 2;`, label)

	require.Zero(t, testdb.Activator(t, "install", "--dsn", d.DSN).Code)

	d.Run(`EXEC dbo.usp_KeyedAsync N'aCme', 3;`)
	assert.Equal(t, []string{"acme", "acme", "acme"}, testdb.Column[string](d, `SELECT OrderingKey FROM broker.Messages`))
	d.Activate()
	d.WaitUntilDrained()
	d.Run(`EXEC broker.MakeAsync N'dbo.usp_Logger'; EXEC dbo.usp_LoggerAsync;`)
	d.WaitUntilDrained()
	assert.Equal(t, []string{"1 .", "2 " + label + "42.", "3 .", "logged"}, testdb.Column[string](d, `SELECT Item FROM dbo.Done ORDER BY Id`))
	assert.Equal(t, []string{"dbo.usp_Logger"}, testdb.Column[string](d, `SELECT Name FROM broker.Queues WHERE AllowActivatorContext = 1`))
}
