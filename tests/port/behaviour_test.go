package port_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/port"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

func ported(t *testing.T, native string) string {
	t.Helper()
	result, err := port.Translate(native)
	require.NoError(t, err)
	require.False(t, result.Blocked(), result.Report("script"))
	return result.Text
}

// withServices has the service Front on the queue Outbox, and Back on Inbox.
func withServices(t *testing.T) *testdb.DB {
	t.Helper()
	t.Parallel()
	d := testdb.New(t)
	d.Run(ported(t, `CREATE QUEUE Outbox CREATE QUEUE Inbox
		CREATE SERVICE Front ON QUEUE Outbox CREATE SERVICE Back ON QUEUE Inbox ([DEFAULT])`))
	return d
}

const beginDialog = "SET NOCOUNT ON; DECLARE @h uniqueidentifier; BEGIN DIALOG @h FROM SERVICE Front TO SERVICE 'Back';\n"

func TestBodiesHaveTheNativeBytes(t *testing.T) {
	testdb.Require(t, testdb.DocumentedSemantics)
	d := withServices(t)
	d.Run(ported(t, beginDialog+`DECLARE @x xml = '<a/>', @b varbinary(9) = 0x0100;
		SEND ON CONVERSATION @h ('ab'); SEND ON CONVERSATION @h (N'aЖ'); SEND ON CONVERSATION @h (@x);
		SEND ON CONVERSATION @h (40 + 2); SEND ON CONVERSATION @h (@b); SEND ON CONVERSATION @h`))
	expected := [][]byte{[]byte("ab"), []byte("a\x00\x16\x04"), []byte("\xff\xfe<\x00a\x00/\x00>\x00"), {0, 0, 0, 42}, {1, 0}, nil}
	require.Equal(t, expected, testdb.Column[[]byte](d, "SELECT message_body FROM Inbox ORDER BY queuing_order"))
	require.Equal(t, expected, testdb.Column[[]byte](d, ported(t, "RECEIVE message_body FROM Inbox")))
}

func TestTextReadsBackAsItWasSent(t *testing.T) {
	d := withServices(t)
	require.Equal(t, "é|Ж😀|<a>Ж</a>", testdb.Value[string](d, ported(t, beginDialog+`
		DECLARE @v varchar(9) = 'é', @n nvarchar(99) = N'Ж😀', @x xml = N'<a>Ж</a>';
		SEND ON CONVERSATION @h (@v); SEND ON CONVERSATION @h (@n); SEND ON CONVERSATION @h (@x);
		SELECT @v = NULL, @n = NULL, @x = NULL;
		RECEIVE TOP (1) @v = CAST(message_body AS varchar(max)) FROM Inbox;
		RECEIVE TOP (1) @n = message_body FROM Inbox;
		RECEIVE TOP (1) @x = CAST(message_body AS xml) FROM Inbox;
		SET @n = CAST(@v AS nvarchar(9)) + N'|' + @n + N'|' + CAST(@x AS nvarchar(99));
		SELECT @n`)))
}

func TestReceiveSetsRowCountAndLeavesVariablesWhenEmpty(t *testing.T) {
	d := withServices(t)
	for top, expected := range map[string]string{"TOP (1)": "1a 1b 1c 0c ", "TOP (1 + 1)": "2b 1c 0c 0c ", "": "3c 0c 0c 0c "} {
		require.Equal(t, expected, testdb.Value[string](d, ported(t, beginDialog+`
			SEND ON CONVERSATION @h ('a'); SEND ON CONVERSATION @h ('b'); SEND ON CONVERSATION @h ('c');
			DECLARE @body varchar(1), @rows int, @seen varchar(99) = '', @iteration int = 0;
			WHILE @iteration < 4
			BEGIN
				RECEIVE `+top+` @body = CAST(message_body AS varchar(1)) FROM Inbox
				SET @rows = @@ROWCOUNT
				SELECT @seen += CONCAT(@rows, @body, ' '), @iteration += 1
			END
			SELECT @seen`)), top)
	}
}

func TestReceiveTakesOneGroupOnly(t *testing.T) {
	d := withServices(t)
	d.Run(ported(t, beginDialog+"SEND ON CONVERSATION @h; SEND ON CONVERSATION @h\nGO 2"))
	require.Equal(t, []int{0, 1}, testdb.Column[int](d, ported(t, "RECEIVE message_sequence_number FROM Inbox")))
	require.Equal(t, 2, testdb.Value[int](d, "SELECT COUNT(*) FROM Inbox"))
}

func TestAStarGivesTheNativeColumns(t *testing.T) {
	d := withServices(t)
	expected := strings.Fields(`status priority queuing_order conversation_group_id conversation_handle message_sequence_number service_name
		service_id service_contract_name service_contract_id message_type_name message_type_id validation message_body message_enqueue_time`)
	for _, native := range []string{"SELECT * FROM Inbox", "RECEIVE * FROM Inbox", "RECEIVE TOP (1) * FROM Inbox"} {
		func() {
			rows, err := d.QueryContext(t.Context(), ported(t, native))
			require.NoError(t, err)
			defer rows.Close()
			got, err := rows.Columns()
			require.NoError(t, err)
			require.Equal(t, expected, got, native)
			require.False(t, rows.Next())
			require.NoError(t, rows.Err())
		}()
	}
}

func TestANullFilterReceivesNothing(t *testing.T) {
	d := withServices(t)
	d.Fails(51001, ported(t, beginDialog+`SEND ON CONVERSATION @h; SET @h = NULL; RECEIVE * FROM Inbox WHERE conversation_handle = @h`))
	require.Equal(t, 1, testdb.Value[int](d, "SELECT COUNT(*) FROM Inbox"))
}

func TestASendToSeveralDialogsIsAllOrNothing(t *testing.T) {
	d := withServices(t)
	d.Fails(51006, ported(t, beginDialog+`DECLARE @unknown uniqueidentifier = NEWID(); SEND ON CONVERSATION (@h, @unknown) ('a')`))
	require.Zero(t, testdb.Value[int](d, "SELECT COUNT(*) FROM Inbox"))
	d.Run(ported(t, beginDialog+`DECLARE @other uniqueidentifier;
		BEGIN DIALOG @other FROM SERVICE Front TO SERVICE 'Back' WITH RELATED_CONVERSATION = @h; SEND ON CONVERSATION (@h, @other) ('a')`))
	require.Equal(t, 2, testdb.Value[int](d, "SELECT COUNT(*) FROM Inbox"))
}

func TestGroupsCanBeLockedAndJoined(t *testing.T) {
	d := withServices(t)
	d.Run(ported(t, beginDialog+"SEND ON CONVERSATION @h\nGO 2"))
	require.Equal(t, 2, testdb.Value[int](d, ported(t, `SET NOCOUNT ON;
		DECLARE @group uniqueidentifier, @other uniqueidentifier, @rows int;
		BEGIN TRANSACTION;
		WAITFOR (GET CONVERSATION GROUP @group FROM Inbox), TIMEOUT 10;
		SELECT @other = conversation_handle FROM Inbox WHERE conversation_group_id <> @group;
		MOVE CONVERSATION @other TO @group;
		RECEIVE @other = conversation_handle FROM Inbox WHERE conversation_group_id = @group;
		SET @rows = @@ROWCOUNT;
		COMMIT;
		SELECT @rows`)))
}

func TestTheCatalogHasTheNativeColumns(t *testing.T) {
	d := withServices(t)
	d.Run(ported(t, `CREATE PROCEDURE dbo.Drain AS RETURN
		GO
		CREATE MESSAGE TYPE [a, b] VALIDATION = EMPTY
		CREATE CONTRACT Terms ([a, b] SENT BY INITIATOR)
		ALTER SERVICE Back (ADD CONTRACT Terms, DROP CONTRACT [DEFAULT])
		CREATE BROKER PRIORITY Rush FOR CONVERSATION SET (LOCAL_SERVICE_NAME = Front, PRIORITY_LEVEL = 8)
		ALTER QUEUE Outbox WITH RETENTION = ON, ACTIVATION (PROCEDURE_NAME = dbo.Drain, MAX_QUEUE_READERS = 3)
		DECLARE @h uniqueidentifier
		BEGIN DIALOG @h FROM SERVICE Front TO SERVICE 'Nowhere';
		SEND ON CONVERSATION @h ('lost')`))
	for query, expected := range map[string]string{
		`CONCAT(q.name, SCHEMA_NAME(q.schema_id), q.activation_procedure, q.max_readers, CAST(q.is_activation_enabled AS int), CAST(q.is_retention_enabled AS int))
			FROM sys.services s JOIN sys.service_queues q ON q.object_id = s.service_queue_id
			WHERE s.name = 'Front' AND q.object_id = OBJECT_ID('Outbox', 'SQ')`: "Outboxdbo[dbo].[Drain]301",
		`CONCAT(c.name, t.name, RTRIM(t.validation), CAST(m.is_sent_by_initiator AS int), CAST(m.is_sent_by_target AS int))
			FROM sys.service_queue_usages q JOIN sys.service_contract_usages u ON u.service_id = q.service_id
			JOIN sys.service_contracts c ON c.service_contract_id = u.service_contract_id
			JOIN sys.service_contract_message_usages m ON m.service_contract_id = c.service_contract_id
			JOIN sys.service_message_types t ON t.message_type_id = m.message_type_id`: "Termsa, bE10",
		`CONCAT(p.name, e.priority, e.state, e.state_desc, e.far_service, e.send_sequence, YEAR(e.dialog_timer))
			FROM sys.conversation_endpoints e JOIN sys.conversation_groups g ON g.conversation_group_id = e.conversation_group_id
			JOIN sys.conversation_priorities p ON p.local_service_id = g.service_id`: "Rush8COCONVERSINGNowhere11900",
		`CONCAT(from_service_name, to_service_name, CAST(message_body AS varchar(9))) FROM sys.transmission_queue`: "FrontNowherelost",
	} {
		require.Equal(t, expected, testdb.Value[string](d, ported(t, "SELECT "+query)))
	}
}

func TestAQueueNeverTakesTheNameOfAnotherObject(t *testing.T) {
	d := withServices(t)
	d.Run("CREATE VIEW dbo.Mine AS SELECT 7 AS Seven")
	for native, number := range map[string]int{"CREATE QUEUE Mine": 2714, "ALTER QUEUE Mine WITH STATUS = ON": 51002, "DROP QUEUE Mine": 51002} {
		d.Fails(number, ported(t, native))
	}
	require.Equal(t, 7, testdb.Value[int](d, "SELECT Seven FROM dbo.Mine"))
	require.Equal(t, 2, testdb.Value[int](d, "SELECT COUNT(*) FROM broker.Queues"))
}

func TestGrantsReachTheQueue(t *testing.T) {
	d := withServices(t)
	const grants = "SELECT CONCAT(Permission, ' ', QueueName, ' ', Principal) FROM broker.QueueGrants ORDER BY Permission"
	d.Run(ported(t, `CREATE ROLE clerks
		GRANT SEND ON SERVICE::Back TO clerks
		GRANT RECEIVE, SELECT ON Outbox TO clerks
		GRANT REFERENCES ON CONTRACT::[DEFAULT] TO clerks`))
	require.Equal(t, []string{"RECEIVE Outbox clerks", "SEND Inbox clerks"}, testdb.Column[string](d, grants))
	d.Run(ported(t, "REVOKE RECEIVE, SELECT ON Outbox FROM clerks"))
	require.Equal(t, []string{"SEND Inbox clerks"}, testdb.Column[string](d, grants))
}

func TestUninstallTakesTheQueuesViews(t *testing.T) {
	d := withServices(t)
	outcome := testdb.Activator(t, "uninstall", "--dsn", d.DSN)
	require.Zero(t, outcome.Code, outcome.Stderr)
	require.Zero(t, testdb.Value[int](d, "SELECT COUNT(OBJECT_ID(N'dbo.Inbox'))"))
}
