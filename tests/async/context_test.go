package async_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/testdb"
)

func TestSessionContextArrivesWithItsTypes(t *testing.T) {
	t.Parallel()
	d := testdb.New(t)
	values := []struct{ declaration, literal string }{
		{"nvarchar(4000)", `N'😀 "a":1 \ %1E' + NCHAR(30) + NCHAR(31) + REPLICATE(N'"', 3000)`}, {"nvarchar(5)", "N''"}, {"varchar(8000)", "REPLICATE('v', 7000)"},
		{"int", "42"}, {"int", "NULL"}, {"bigint", "9007199254740993"}, {"tinyint", "7"}, {"bit", "1"}, {"decimal(12, 3)", "-12.340"}, {"money", "1.2345"},
		{"float", "0.30000000000000004e0"}, {"uniqueidentifier", "'6F9619FF-8B86-D011-B42D-00C04FC964FF'"}, {"varbinary(4000)", "0x00FF1000"},
		{"date", "'2024-02-03'"}, {"time(6)", "'23:59:59.999999'"}, {"datetime", "'2024-02-03T04:05:06.997'"},
		{"datetime2(6)", "'2024-02-03T04:05:06.123456'"}, {"datetimeoffset(6)", "'2024-02-03T04:05:06.123456+05:45'"},
	}
	var columns, reads, assignments string
	for i, value := range values {
		columns += fmt.Sprintf(", C%[1]d %[2]s NULL, T%[1]d nvarchar(128) NULL", i, value.declaration)
		reads += fmt.Sprintf(", CAST(SESSION_CONTEXT(N'K%[1]d') AS %[2]s), CAST(SQL_VARIANT_PROPERTY(SESSION_CONTEXT(N'K%[1]d'), 'BaseType') AS nvarchar(128))", i, value.declaration)
		assignments += fmt.Sprintf("DECLARE @V%[1]d %[2]s = %[3]s; EXEC sp_set_session_context N'K%[1]d', @V%[1]d;\n", i, value.declaration, value.literal)
	}
	d.Run(fmt.Sprintf(`CREATE TABLE dbo.Got (Trial int NOT NULL, IsAsync bit NOT NULL%s);
		GO
		CREATE PROCEDURE dbo.Keep @Trial int, @IsAsync bit AS INSERT INTO dbo.Got VALUES (@Trial, @IsAsync%s);
		GO
		EXEC broker.MakeAsync N'dbo.Keep';`, columns, reads))

	// The second caller has no context, and must not get the first one's.
	withContext, withoutContext := d.Session(), d.Session()
	withContext.Run(assignments + `EXEC dbo.Keep 0, 0; EXEC dbo.KeepAsync 0, 1;`)
	withoutContext.Run(`EXEC dbo.Keep 1, 0; EXEC dbo.KeepAsync 1, 1;`)
	assertSameAsDirectCalls(t, d, 2)
}

func TestACallThatLacksANewlyReadKeyIsErrored(t *testing.T) {
	t.Parallel()
	shared := testdb.New(t)
	shared.Run(notes)
	shared.Activate()
	for _, mode := range []string{"BROKER", "OWN"} {
		t.Run(mode, func(t *testing.T) {
			d, name := shared.For(t), "dbo.Tenant"+mode
			caller := d.Session()
			caller.Run(fmt.Sprintf(`CREATE PROCEDURE %[1]s AS RETURN;
				GO
				EXEC broker.MakeAsync N'%[1]s', @TransactionMode = N'%[2]s'; EXEC broker.PauseQueue N'%[1]s';
				GO
				DECLARE @TenantId int = 42; EXEC sp_set_session_context N'TenantId', @TenantId; EXEC %[1]sAsync;
				GO
				ALTER PROCEDURE %[1]s AS INSERT INTO dbo.Notes (Note) VALUES (CAST(SESSION_CONTEXT(N'TenantId') AS nvarchar(10)));
				GO
				EXEC broker.ResumeQueue N'%[1]s';`, name, mode))
			require.Empty(t, takeNotes(d))
			assert.Regexp(t, "51106 .*'TenantId'.*RetryErrored", getErrorMessages(d, name))

			caller.Run("EXEC " + name + "Async")
			assert.Equal(t, []string{"42"}, takeNotes(d))
			d.Run(`EXEC broker.RetryErrored @Queue = @p1`, name)
			assert.Equal(t, []string{"(null)"}, takeNotes(d))
		})
	}
}
