package port_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/port"
	"github.com/tablebroker/tablebroker/internal/sandbox/syntax"
	"github.com/tablebroker/tablebroker/internal/tsql"
)

// These surround a RECEIVE that may be outside a transaction.
const (
	beginOwnTransaction = "DECLARE @needs_transaction_1 bit = 0; EXEC broker.PrepareNativeReceive @Queue = N'q', @NeedsTransaction = @needs_transaction_1 OUTPUT; " +
		"BEGIN TRY IF @needs_transaction_1 = 1 BEGIN TRANSACTION; "
	endOwnTransaction = "IF @needs_transaction_1 = 1 COMMIT; END TRY BEGIN CATCH IF @needs_transaction_1 = 1 AND @@TRANCOUNT > 0 ROLLBACK; THROW; END CATCH; "
)

// translations has native statements, each with its translation on one line.
var translations = map[string]string{
	"CREATE MESSAGE TYPE [//a/it's]": "EXEC broker.DeclareMessageType @Name = N'//a/it''s', @Validation = N'NONE'",
	"ALTER MESSAGE TYPE m VALIDATION = VALID_XML WITH SCHEMA COLLECTION s.c": "EXEC broker.DeclareMessageType @Name = N'm', " +
		"@Validation = N'VALID_XML', @SchemaCollection = N'[s].[c]'",
	"CREATE CONTRACT c AUTHORIZATION dbo ([a,b] SENT BY INITIATOR, [DEFAULT] SENT BY ANY, x SENT BY INITIATOR)": "EXEC broker.DeclareContract " +
		"@Name = N'c', @SentByInitiator = N'[a,b], [x]', @SentByTarget = N'', @SentByAny = N'[DEFAULT]'",
	"CREATE QUEUE [dbo].q WITH STATUS = OFF, RETENTION = ON, ACTIVATION (PROCEDURE_NAME = d.s.p, MAX_QUEUE_READERS = 2, EXECUTE AS OWNER), " +
		"POISON_MESSAGE_HANDLING (STATUS = ON) ON [PRIMARY]": "EXEC broker.CreateNativeQueue @Name = N'q', @Status = 0, @Retention = 1, " +
		"@Procedure = N'[s].[p]', @MaxQueueReaders = 2, @Activation = 1",
	"ALTER QUEUE s.q WITH ACTIVATION (DROP)":             "EXEC broker.AlterNativeQueue @Name = N's.q', @Procedure = N'', @Activation = 0",
	"ALTER QUEUE q WITH ACTIVATION (PROCEDURE_NAME = p)": "EXEC broker.AlterNativeQueue @Name = N'q', @Procedure = N'[p]'",
	"DROP QUEUE Shop..q":                                 "EXEC [Shop].broker.DropNativeQueue @Name = N'q'",
	"CREATE SERVICE s ON QUEUE q":                        "EXEC broker.DeclareService @Name = N's', @Queue = N'q', @Contracts = N''",
	"ALTER SERVICE s (DROP CONTRACT c)":                  "EXEC broker.SetServiceContract @Name = N's', @Contract = N'c', @Accepts = 0",
	"DROP SERVICE s":                                     "EXEC broker.DropService @Name = N's', @Force = 1",
	"GRANT SEND ON SERVICE::[//a] TO u":                  "EXEC broker.GrantQueue @Service = N'//a', @Permission = N'SEND', @Principal = N'u'",
	"REVOKE RECEIVE, SELECT ON OBJECT::s.q FROM u": "BEGIN EXEC broker.RevokeQueue @Queue = N's.q', @Permission = N'RECEIVE', @Principal = N'u'; " +
		"REVOKE SELECT ON [s].[q] TO [u]; END",
	"DROP BROKER PRIORITY p": "EXEC broker.DropPriority @Name = N'p'",
	"CREATE BROKER PRIORITY p FOR CONVERSATION SET (CONTRACT_NAME = c, LOCAL_SERVICE_NAME = ANY, REMOTE_SERVICE_NAME = 'r', PRIORITY_LEVEL = 9)": "EXEC " +
		"broker.DeclarePriority @Name = N'p', @Contract = N'c', @LocalService = N'', @RemoteService = 'r', @Level = 9",
	"BEGIN DIALOG CONVERSATION @h FROM SERVICE a TO SERVICE 'b', 'CURRENT DATABASE' ON CONTRACT @c WITH LIFETIME = 5, ENCRYPTION = OFF": "EXEC " +
		"broker.BeginDialog @FromService = N'a', @ToService = 'b', @Contract = @c, @LifetimeSeconds = 5, @ConversationHandle = @h OUTPUT",
	"SEND ON CONVERSATION @h":                       "EXEC broker.Send @ConversationHandle = @h",
	"SEND ON CONVERSATION @h MESSAGE TYPE m (N'x')": "EXEC broker.Send @ConversationHandle = @h, @MessageType = N'm', @Body = N'x'",
	"SEND ON CONVERSATION (@h) ('x')": "BEGIN DECLARE @body_1 varbinary(max) = CAST(('x') AS varbinary(max)); " +
		"EXEC broker.Send @ConversationHandle = @h, @BinaryBody = @body_1; END",
	"SEND ON CONVERSATION @h ('x' + CAST(1 AS nvarchar(9)))": "BEGIN DECLARE @body_1 nvarchar(max) = 'x' + CAST(1 AS nvarchar(9)); " +
		"EXEC broker.Send @ConversationHandle = @h, @Body = @body_1; END",
	"END CONVERSATION @h WITH CLEANUP": "EXEC broker.EndConversation @ConversationHandle = @h, @WithCleanup = 1",
	"END CONVERSATION @h WITH ERROR = 7 DESCRIPTION = 'a' + CASE WHEN 1 = 1 THEN 'b' END": "BEGIN DECLARE @description_1 nvarchar(3000) = " +
		"'a' + CASE WHEN 1 = 1 THEN 'b' END; EXEC broker.EndConversation @ConversationHandle = @h, @ErrorCode = 7, @ErrorDescription = @description_1; END",
	"BEGIN CONVERSATION TIMER (@h) TIMEOUT = 60": "EXEC broker.BeginConversationTimer @ConversationHandle = @h, @TimeoutSeconds = 60",
	"MOVE CONVERSATION @h TO @g":                 "EXEC broker.MoveConversation @ConversationHandle = @h, @ToConversationGroupId = @g",
	"WAITFOR (GET CONVERSATION GROUP @g FROM q)": "BEGIN EXEC broker.GetConversationGroup @Queue = N'q', @ConversationGroupId = @g OUTPUT, @TimeoutMs = -1; " +
		"SELECT @g = @g WHERE @g IS NOT NULL; END",
	"WAITFOR (RECEIVE TOP (1) @h = conversation_handle FROM q), TIMEOUT @t": "BEGIN " + beginOwnTransaction + "DECLARE @rows_1 int = 1, @conversation_handle_1 uniqueidentifier = NULL; " +
		"EXEC broker.ReceiveOne @Queue = N'q', @RowsReceived = @rows_1 OUTPUT, @ConversationHandle = @conversation_handle_1 OUTPUT, @TimeoutMs = @t; " +
		"SELECT @h = conversation_handle FROM (SELECT @conversation_handle_1 AS conversation_handle) AS [q] WHERE @rows_1 = 1; " +
		endOwnTransaction + "SELECT @rows_1 = 1 WHERE @rows_1 = 1; END",
	"RECEIVE TOP (9) status * 2 FROM q INTO @t": "BEGIN " + beginOwnTransaction + "DECLARE @rows_1 int = 1, @conversation_group_id_1 uniqueidentifier = NULL, @count_1 int = 0, @wait_1 int = 0; " +
		"DECLARE @received_1 TABLE (receive_order int, status tinyint, conversation_group_id uniqueidentifier); DELETE FROM @received_1; " +
		"WHILE @rows_1 = 1 AND (@count_1 = 0 OR @conversation_group_id_1 IS NOT NULL) AND @count_1 < 9 BEGIN " +
		"EXEC broker.ReceiveOne @Queue = N'q', @RowsReceived = @rows_1 OUTPUT, @ConversationGroupId = @conversation_group_id_1 OUTPUT, " +
		"@TimeoutMs = @wait_1, @WhereConversationGroupId = @conversation_group_id_1; SELECT @count_1 += 1, @wait_1 = 0; " +
		"INSERT INTO @received_1 SELECT @count_1, CAST(1 AS tinyint), @conversation_group_id_1 WHERE @rows_1 = 1; END; " +
		"INSERT INTO @t SELECT status * 2 FROM @received_1 AS [q] ORDER BY receive_order; " +
		endOwnTransaction + "SELECT @count_1 = receive_order FROM @received_1; END",
	"SELECT services.name FROM [sys].[services] WHERE OBJECT_ID('q', 'SQ') > 0": "SELECT services.name FROM broker.NativeServices AS [services] " +
		"WHERE OBJECT_ID('q', N'V') > 0",
}

func translate(t *testing.T, script string) port.Result {
	t.Helper()
	result, err := port.Translate(script)
	require.NoError(t, err)
	return result
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestTranslatesEachStatement(t *testing.T) {
	for native, expected := range translations {
		result := translate(t, native)
		require.Equal(t, expected, oneLine(result.Text))
		require.False(t, result.Blocked(), native)
	}
}

func TestAStatementStaysOneStatement(t *testing.T) {
	natives := []string{"ALTER DATABASE d SET ENABLE_BROKER", "SEND ON CONVERSATION (@a, @b) (1)", "ALTER SERVICE s ON QUEUE q (ADD CONTRACT c)"}
	for native := range translations {
		natives = append(natives, native)
	}
	for _, native := range natives {
		ported := translate(t, fmt.Sprintf("IF 1 = 1 %s ELSE WHILE 1 = 0 %[1]s\nPRINT 1", native)).Text
		statements, err := syntax.Parse(ported)
		require.NoError(t, err, ported)
		require.Len(t, statements, 2, ported)
	}
}

func TestLayoutAndCommentsChangeNothingAndAreKept(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	code := func(script string) (keys []string) {
		tokens, err := tsql.Lex(script)
		require.NoError(t, err)
		for _, token := range tsql.Code(tokens) {
			keys = append(keys, strings.ToUpper(token.Text))
		}
		return keys
	}
	for native, expected := range translations {
		tokens, err := tsql.Lex(native)
		require.NoError(t, err)
		var script strings.Builder
		var notes []string
		for i, token := range tsql.Code(tokens) {
			note := fmt.Sprintf([]string{"/* a /* it's */ %d */", "-- END CONVERSATION %d."}[random.IntN(2)], i)
			if notes = append(notes, note); token.Kind == tsql.Word {
				token.Text = strings.ToLower(token.Text)
			}
			script.WriteString(token.Text + "\t" + note + "\r\n")
		}
		ported := translate(t, script.String()).Text
		require.Equal(t, code(expected), code(ported), native)
		require.Equal(t, strings.Count(ported, "\r\n"), strings.Count(ported, "\n"), "a bare line feed in a CRLF file")
		for _, note := range notes {
			require.Equal(t, 1, strings.Count(ported, note), "%s in %s", note, ported)
		}
	}
}

func TestOtherTextIsCopied(t *testing.T) {
	for _, script := range []string{
		"SELECT CASE WHEN 1 = 1 THEN 2 END Conversation, Receive, a AS Receive, Receive * 2 FROM Send JOIN Send ON Conversation.Id = 1",
		"SELECT Receive status FROM Receive WHERE Receive = @a; EXEC Receive @a = 1; EXEC broker.Receive @Queue = N'q'",
		"CREATE PROCEDURE Receive @a int AS Receive: CREATE TABLE t (Receive int, Queue int)",
		"ALTER SERVICE MASTER KEY REGENERATE; ALTER TABLE dbo.t DROP Contract; ALTER TABLE t ADD Receive char(1); ALTER DATABASE d SET RECOVERY SIMPLE, AUTO_CLOSE OFF",
		"GRANT SELECT, UPDATE (a) ON t TO u WITH GRANT OPTION; GRANT CREATE TABLE TO u; SELECT * FROM dbo.services",
		"PRINT 'CREATE QUEUE q'; EXEC ('SELECT 1') -- CREATE QUEUE q\r\nGO 2\r\n:setvar a \"DROP QUEUE q\"\r\n$(a) ¿ MERGE ) ((",
	} {
		require.Equal(t, port.Result{Text: script}, translate(t, script))
	}
}

func TestFindsAReceiveWithoutASemicolonBeforeIt(t *testing.T) {
	for _, before := range []string{"IF @a IS NULL", "BEGIN PRINT 1 END", "CREATE PROCEDURE p AS", "SET @a = 1", "COMMIT"} {
		for _, list := range []string{"*", "TOP (1) 1", "@a = 1", "message_body", "DATALENGTH(message_body)", "Body = message_body"} {
			require.Equal(t, 1, translate(t, before+" RECEIVE "+list+" FROM q").Changes, "%s, %s", before, list)
		}
	}
}

func TestBrokerOptionsBecomeComments(t *testing.T) {
	const note = "/* Not needed with Tablebroker: "
	for native, expected := range map[string]string{
		"ALTER DATABASE [a*/b] SET ENABLE_BROKER WITH ROLLBACK IMMEDIATE;": note + "ALTER DATABASE [a* /b] SET ENABLE_BROKER WITH ROLLBACK IMMEDIATE; */",
		"ALTER DATABASE d SET ENABLE_BROKER, TRUSTWORTHY ON, HONOR_BROKER_PRIORITY ON": "ALTER DATABASE d SET " + note +
			"ENABLE_BROKER, */ TRUSTWORTHY ON" + note + ", HONOR_BROKER_PRIORITY ON */",
	} {
		require.Equal(t, expected, translate(t, native).Text)
	}
}

func TestSQLCMDVariablesSurvive(t *testing.T) {
	require.Equal(t, "BEGIN DECLARE @queue_1 nvarchar(300) = CASE WHEN LOWER(N'$(S)') <> N'dbo' THEN N'$(S).$(Q)_in' ELSE N'$(Q)_in' END; "+
		"EXEC broker.AlterNativeQueue @Name = @queue_1, @MaxQueueReaders = $(N); END",
		oneLine(translate(t, "ALTER QUEUE [$(S)].$(Q)_in WITH ACTIVATION (MAX_QUEUE_READERS = $(N))").Text))
}

func TestNewVariablesAvoidTheScripts(t *testing.T) {
	ported := translate(t, "DECLARE @BODY_1 int; SEND ON CONVERSATION @h (@body_1); SEND ON CONVERSATION @h (2)").Text
	_, err := syntax.Parse(ported)
	require.NoError(t, err, ported)
}

func TestWhatCannotBeTranslatedIsReportedAndKept(t *testing.T) {
	for native, advice := range map[string]string{
		"CREATE ROUTE r WITH ADDRESS = 'LOCAL'":                                  "Remove the route",
		"CREATE ENDPOINT e AS TCP (LISTENER_PORT = 4022) FOR SERVICE_BROKER":     "Remove the endpoint",
		"DROP REMOTE SERVICE BINDING b":                                          "Remove the binding",
		"CREATE EVENT NOTIFICATION n ON QUEUE q FOR QUEUE_ACTIVATION TO SERVICE": "let the activator",
		"EXEC ('end  conversation ''' + @h + '''')":                              "dynamic SQL",
		"SET @s = N'RECEIVE * FROM ' + @q EXEC sys.sp_executesql @s":             "dynamic SQL",
		"BEGIN DIALOG @h FROM SERVICE a TO SERVICE 'b', @instance":               "remove the instance",
		"SELECT * FROM sys.dm_broker_queue_monitors":                             "broker.QueueHealth",
		"SELECT * FROM sys.objects WHERE type = 'SQ'":                            "sys.service_queues",
		"DENY RECEIVE ON q TO u":                                                 "plain GRANT",
		"REVOKE GRANT OPTION FOR RECEIVE ON q FROM u":                            "plain GRANT",
		"GRANT CREATE QUEUE TO u":                                                "role",
		"CREATE CONTRACT c (m SENT BY NOBODY)":                                   `found "NOBODY" on line 3`,
		"RECEIVE * FROM q WHERE priority = 1":                                    "can filter only",
	} {
		script := "PRINT 1\nGO\n" + native
		result := translate(t, script)
		require.Equal(t, script, result.Text)
		require.True(t, result.Blocked(), native)
		require.Contains(t, result.Report("f.sql"), "f.sql:3: error: ")
		require.Contains(t, result.Report("f.sql"), advice)
	}
}

func TestWarnsWhereBehaviourDiffers(t *testing.T) {
	for native, expected := range map[string]string{
		"ALTER QUEUE q WITH ACTIVATION (EXECUTE AS 'u')":                                      "EXECUTE AS 'u' is not carried over",
		"IF ERROR_NUMBER() IN (1205, 9617) PRINT -8408":                                       "9617 looks like a native error",
		"SEND ON CONVERSATION @h; IF @@ERROR <> 0 PRINT 1":                                    "this test of @@ERROR",
		"END CONVERSATION @h SELECT @rows = @@ROWCOUNT, @number = @@error":                    "this test of @@ERROR",
		"SELECT CAST(message_body AS nvarchar(20)) FROM q":                                    "conversion of message_body",
		"SELECT CONVERT(xml, a.message_body) FROM q AS a":                                     "conversion of message_body",
		"DECLARE @b varbinary(max); RECEIVE @b = message_body FROM q; SELECT CAST(@b AS xml)": "conversion of @b",
		"SELECT 'DROP SERVICE ' + name FROM t":                                                "this string holds DROP SERVICE",
		"ALTER DATABASE d SET NEW_BROKER":                                                     "existing conversations stay",
	} {
		result := translate(t, native)
		require.Len(t, result.Findings, 1, native)
		require.False(t, result.Blocked())
		require.Contains(t, result.Findings[0].Message, expected)
	}
	for _, native := range []string{
		"SEND ON CONVERSATION @h; UPDATE t SET a = 1; IF @@ERROR <> 0 PRINT 1",
		"SELECT CAST(message_body AS varchar(20)) FROM q",
		"RECEIVE CAST(message_body AS nvarchar(20)), CAST(message_body AS xml) FROM q",
	} {
		result := translate(t, native)
		require.Empty(t, result.Findings, native)
		require.Empty(t, translate(t, result.Text).Findings, result.Text)
	}
}

func FuzzPortingTwiceChangesNothing(f *testing.F) {
	for native := range translations {
		f.Add(native)
	}
	f.Add("CREATE PROC s.p @x xml AS IF 1=1 ALTER DATABASE d SET NEW_BROKER;GRANT SEND ON SERVICE::s TO u;RECEIVE *,@x=message_body FROM q")
	f.Fuzz(func(t *testing.T, script string) {
		once, err := port.Translate(script)
		if err != nil {
			_, cause := tsql.Split(script)
			require.Error(t, cause, "only text that cannot be split may fail")
			return
		}
		if !once.Blocked() {
			require.Equal(t, once.Text, translate(t, once.Text).Text)
		}
	})
}
