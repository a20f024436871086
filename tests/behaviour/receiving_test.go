package behaviour_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/sqlerror"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

func TestReceiving(t *testing.T) {
	t.Parallel()
	g := newSharedDatabase(t)
	receives(g)
	waits(g)
	queueSettings(g)
}

// describe gives the column types and the rows of a script's one result set, as text.
func describe(s *fixture, script string) (types, texts []string) {
	rows, err := s.d.QueryxContext(s.t.Context(), s.named(script))
	require.NoError(s.t, err)
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	require.NoError(s.t, err)
	for _, column := range columns {
		length, _ := column.Length()
		types = append(types, fmt.Sprintf("%s %s(%d)", column.Name(), column.DatabaseTypeName(), length))
	}
	for rows.Next() {
		values, err := rows.SliceScan()
		require.NoError(s.t, err)
		texts = append(texts, fmt.Sprint(values))
	}
	require.False(s.t, rows.NextResultSet())
	require.NoError(s.t, rows.Err())
	return types, texts
}

func receives(g *sharedDatabase) {
	g.runSubtest("the columns are the native ones, for the receiving side", func(s *fixture) {
		rows, err := s.d.QueryContext(s.t.Context(), s.named(`EXEC broker.Receive N'$Server';`))
		if s.NoError(err) {
			columns, _ := rows.Columns()
			s.Equal([]string{
				"status", "priority", "queuing_order", "conversation_group_id", "conversation_handle", "message_sequence_number", "service_name",
				"service_id", "service_contract_name", "service_contract_id", "message_type_name", "message_type_id", "validation", "message_body",
				"message_enqueue_time", "message_text", "message_id", "ordering_key",
			}, columns)
			s.False(rows.Next())
			s.NoError(rows.Err())
		}
		server := s.far(s.begin("one", "two"))
		s.shows("one, two", `SELECT message_text FROM broker.QueueContents WHERE QueueName = N'$Server' ORDER BY queuing_order`)
		got := s.receives("one, two", `N'$Server'`)[0]
		s.Equal([]any{1, 5, server, s.group(server), s.named("$Server"), "Talk"}, []any{got.Status, got.Priority, got.Handle, got.Group, got.Service, *got.Contract})
		s.Equal(value[[]byte](s, `SELECT CAST(N'one' AS varbinary(max))`), got.Bytes)
		s.WithinDuration(value[time.Time](s, `SELECT SYSUTCDATETIME()`), got.EnqueuedAt, 10*time.Minute)
	})
	g.runSubtest("a message has the same columns alone as among others", func(s *fixture) {
		s.begin("one 😀", strings.Repeat("long ", 2000))
		s.run(`EXEC broker.Enqueue N'$Server', @BinaryBody = 0x00FF, @OrderingKey = N'key'; EXEC broker.Enqueue N'$Server', @OrderingKey = N'key';`)
		for range 2 {
			types, rows := describe(s, `BEGIN TRANSACTION; EXEC broker.Receive N'$Server'; ROLLBACK;`)
			s.Len(rows, 2)
			for _, row := range rows {
				typesAlone, alone := describe(s, `EXEC broker.Receive N'$Server', @Top = 1;`)
				s.Equal(types, typesAlone)
				s.Equal([]string{row}, alone)
			}
		}
		s.receives("", `N'$Server'`)
	})
	g.runSubtest("one call takes one group, oldest first, up to the limit", func(s *fixture) {
		first := s.begin("a1")
		s.begin("b1")
		s.run(`EXEC broker.Enqueue N'$Server', N'c1';`)
		s.send(first, "a2", "a3")
		s.receives("", `N'$Server', @Top = 0`)
		s.receives("a1, a2", `N'$Server', @Top = 2`)
		s.receives("b1", `N'$Server', @Top = 100`)
		s.Empty(s.receives("c1", `N'$Server'`)[0].Handle)
		s.receives("a3", `N'$Server'`)
		s.receives("", `N'$Server'`)
	})
	g.runSubtest("a filter picks a dialog or a group", func(s *fixture) {
		s.begin("a")
		second, third := s.far(s.begin("b")), s.far(s.begin("c"))
		s.receives("c", `N'$Server', @ConversationGroupId = @p1`, s.group(third))
		s.receives("b", `N'$Server', @ConversationHandle = @p1`, second)
		s.receives("", `N'$Server', @ConversationHandle = @p1`, second)
		s.receives("", `N'$Server', @ConversationGroupId = @p1`, unknown)
		s.fails(51006, `EXEC broker.Receive N'$Server', @ConversationHandle = @p1;`, unknown)
		s.Contains(s.fails(51006, `EXEC broker.Receive N'$Client', @ConversationHandle = @p1;`, second), "another queue")
		s.fails(51001, `EXEC broker.Receive N'$Server', @ConversationHandle = @p1, @ConversationGroupId = @p1;`, second)
		s.fails(51001, `EXEC broker.Receive N'$Server', @Top = -1;`)
		s.fails(51001, `EXEC broker.Receive N'$Server', @TimeoutMs = -2;`)
		s.fails(51002, `EXEC broker.Receive N'Missing';`)
		s.shows("a", waiting)
	})
	g.runSubtest("ReceiveOne fills variables, and leaves them when there is nothing", func(s *fixture) {
		s.run(`EXEC broker.Send @p1, N'Ask', N'only';`, s.begin())
		s.shows("1 Ask only 0 / 0 Ask only", `
			DECLARE @Rows int, @Type nvarchar(256), @Body nvarchar(max), @Number bigint, @First nvarchar(100);
			EXEC broker.ReceiveOne N'$Server', @RowsReceived = @Rows OUTPUT, @MessageType = @Type OUTPUT, @Body = @Body OUTPUT, @SequenceNumber = @Number OUTPUT;
			SET @First = CONCAT(@Rows, N' ', @Type, N' ', @Body, N' ', @Number);
			EXEC broker.ReceiveOne N'$Server', @RowsReceived = @Rows OUTPUT, @MessageType = @Type OUTPUT, @Body = @Body OUTPUT;
			SELECT CONCAT(@First, N' / ', @Rows, N' ', @Type, N' ', @Body);`)
	})
	g.runSubtest("the result can be inserted into a table", func(s *fixture) {
		testdb.Require(s.t, testdb.DocumentedSemantics)
		s.begin("one", "two")
		s.shows("one, two", `
			DECLARE @Rows TABLE (status tinyint, priority tinyint, queuing_order bigint, group_id uniqueidentifier, handle uniqueidentifier, number bigint,
				service sysname, service_id int, contract_name sysname, contract_id int, type_name sysname, type_id int, validation nchar(2),
				body varbinary(max), enqueued datetime, message_text nvarchar(max), id bigint, ordering_key nvarchar(200));
			INSERT INTO @Rows EXEC broker.Receive N'$Server';
			SELECT message_text FROM @Rows ORDER BY number;`)
	})
	g.runSubtest("rollbacks put messages back in order, and never turn the queue off", func(s *fixture) {
		s.begin("one", "two", "three")
		for range 6 {
			s.run(`DECLARE @Rows int; BEGIN TRANSACTION; EXEC broker.Receive N'$Server', 2, @RowsReceived = @Rows OUTPUT; ROLLBACK;
				IF @Rows <> 2 THROW 50000, N'The count is wrong.', 1;`)
		}
		s.run(`BEGIN TRANSACTION; SAVE TRANSACTION part; EXEC broker.Receive N'$Server'; ROLLBACK TRANSACTION part; COMMIT;`)
		s.receives("one, two, three", `N'$Server'`)
	})
}

func waits(g *sharedDatabase) {
	g.runSubtest("a wait ends with a message, or empty at its timeout", func(s *fixture) {
		client, server := s.connect()
		s.receives("", `N'$Client', @TimeoutMs = 30`)
		wait := s.meanwhile(`EXEC broker.Receive N'$Client', @ConversationHandle = @p1, @TimeoutMs = -1;`, client)
		s.send(server, "reply")
		s.NoError(wait())
		s.shows("", waiting)
	})
	for name, c := range map[string]struct {
		change string
		number int
	}{
		"its queue is turned off":      {`EXEC broker.DeclareQueue N'$Client', @Status = 0;`, 51013},
		"its service is dropped":       {`EXEC broker.DropService N'$Client', 1;`, 51006},
		"its service moves to a queue": {`EXEC broker.DeclareService N'$Client', N'$Server';`, 51006},
	} {
		g.runSubtest("a wait fails when "+name, func(s *fixture) {
			client := s.begin()
			wait := s.startWaiting(`@ConversationHandle = @p1,`, client)
			s.run(c.change)
			cause, _ := sqlerror.Cause(wait())
			s.Equal(c.number, cause.Number, cause.Message)
		})
	}
	g.runSubtest("a wait fails when its queue is dropped", func(s *fixture) {
		wait := s.startWaiting(``)
		s.run(`EXEC broker.DropService N'$Client'; EXEC broker.DropQueue N'$Client';`)
		s.ErrorContains(wait(), s.named("Queue '$Client'"))
	})
}

// startWaiting starts an endless wait on $Client, and returns once its batch is running.
func (s *fixture) startWaiting(filter string, args ...any) (wait func() error) {
	wait = s.meanwhile(`EXEC broker.Enqueue N'$Server', N'started';
		EXEC broker.Receive @Queue = N'$Client', `+filter+` @TimeoutMs = -1;`, args...)
	s.waitForResult("started", waiting)
	return wait
}

func queueSettings(g *sharedDatabase) {
	g.runSubtest("a queue that is off gives nothing, and new messages wait", func(s *fixture) {
		client := s.begin("before")
		s.run(`EXEC broker.DeclareQueue N'$Server', @Status = 0;`)
		s.send(client, "during")
		s.fails(51013, `EXEC broker.Receive N'$Server';`)
		s.fails(51013, `DECLARE @g uniqueidentifier; EXEC broker.GetConversationGroup N'$Server', @g OUTPUT;`)
		s.shows("before", waiting)
		s.shows("during", transmitting)
		s.run(`EXEC broker.DeclareQueue N'$Server', @Status = 1;`)
		s.shows("", transmitting)
		s.receives("before, during", `N'$Server'`)
	})
	g.runSubtest("retention keeps both directions until the end", func(s *fixture) {
		const contents = `SELECT CONCAT(message_text, N' ', status) FROM broker.QueueContents WHERE QueueName = N'$Server' ORDER BY queuing_order`
		s.run(`EXEC broker.DeclareQueue N'$Server', @Retention = 1;`)
		client, server := s.connect()
		s.send(server, "reply")
		s.receives("", `N'$Server'`)
		s.send(client, "more")
		s.shows("hello 0, reply 3, more 1", contents)
		s.receives("more", `N'$Server'`)
		s.end(server)
		s.shows("", contents)
		s.shows("", errored)
	})
}
