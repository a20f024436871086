package conversation_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/contracts"
	"github.com/tablebroker/tablebroker/conversation"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

type office struct {
	*testdb.DB
	t *testing.T
}

func newOffice(t *testing.T) office {
	t.Parallel()
	d := testdb.New(t)
	require.NoError(t, contracts.Declare(t.Context(), d, expenses...))
	return office{d, t}
}

var toAccounting = conversation.Dialog{From: "Employee", To: "Accounting"}

func (o office) begin(dialog conversation.Dialog) conversation.Handle {
	o.t.Helper()
	handle, err := conversation.Begin(o.t.Context(), o, dialog)
	require.NoError(o.t, err)
	return handle
}

func (o office) send(handle conversation.Handle, body string) {
	o.t.Helper()
	_, err := conversation.Send(o.t.Context(), o, handle, conversation.Message{Body: body})
	require.NoError(o.t, err)
}

func (o office) tryReceive(queue string, options conversation.ReceiveOptions) ([]conversation.Received, error) {
	tx, err := o.BeginTxx(o.t.Context(), nil)
	require.NoError(o.t, err)
	messages, err := conversation.Receive(o.t.Context(), tx, queue, options)
	if err != nil {
		_ = tx.Rollback()
		return nil, err
	}
	return messages, tx.Commit()
}

func (o office) receiveOne(queue string, options conversation.ReceiveOptions) conversation.Received {
	o.t.Helper()
	messages, err := o.tryReceive(queue, options)
	require.NoError(o.t, err)
	require.Len(o.t, messages, 1)
	return messages[0]
}

func (o office) groupOf(handle conversation.Handle) conversation.Group {
	o.t.Helper()
	return testdb.Value[conversation.Group](o, "SELECT ConversationGroupId FROM broker.ConversationEndpoints WHERE ConversationHandle = @p1;", handle)
}

func TestBodiesArriveAsSent(t *testing.T) {
	o := newOffice(t)
	for _, sent := range []conversation.Message{
		{},
		{Body: "größe 😀 '; --", OrderingKey: "key"},
		{Body: strings.Repeat("long ", 20_000)},
		{BinaryBody: []byte{0, 255, 0}},
		{BinaryBody: []byte{}},
	} {
		id, err := conversation.Enqueue(t.Context(), o, "Accounting", sent)
		require.NoError(t, err)

		got := o.receiveOne("AccountingQueue", conversation.ReceiveOptions{})

		require.WithinDuration(t, time.Now(), got.SentAt, 10*time.Minute)
		require.Equal(t, conversation.Received{
			ID: id, Type: contracts.Default, Body: sent.Body, BinaryBody: sent.BinaryBody, OrderingKey: sent.OrderingKey,
			Service: "Accounting", Contract: got.Contract, Priority: 5, SentAt: got.SentAt,
		}, got)
	}
}

func TestSendOptionsReachTheBroker(t *testing.T) {
	o := newOffice(t)
	message := conversation.Message{
		Delay: time.Hour, TimeToLive: 2 * time.Hour, DeduplicationKey: "once",
		TraceParent: "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01",
	}
	id, err := conversation.Enqueue(t.Context(), o, "Accounting", message)
	require.NoError(t, err)
	repeat, err := conversation.Enqueue(t.Context(), o, "Accounting", message)
	require.NoError(t, err)
	require.Zero(t, repeat)

	early, err := o.tryReceive("AccountingQueue", conversation.ReceiveOptions{Wait: time.Millisecond})
	require.NoError(t, err)
	require.Empty(t, early)
	require.Equal(t, message.TraceParent, testdb.Value[string](o,
		"SELECT TraceParent FROM broker._Messages WHERE MessageId = @p1 AND ExpiresAt > DueAt;", id))
}

func TestReceiveFiltersAndRollsBack(t *testing.T) {
	o := newOffice(t)
	first, second := o.begin(toAccounting), o.begin(toAccounting)
	o.send(first, "a")
	o.send(first, "b")
	o.send(second, "c")

	tx, err := o.BeginTx(t.Context(), nil)
	require.NoError(t, err)
	group, err := conversation.NextGroup(t.Context(), tx, "AccountingQueue", 0)
	require.NoError(t, err)
	taken, err := conversation.Receive(t.Context(), tx, "AccountingQueue", conversation.ReceiveOptions{Group: group})
	require.NoError(t, err)
	none, err := conversation.NextGroup(t.Context(), tx, "EmployeeQueue", 0)
	require.NoError(t, err)
	require.NoError(t, tx.Rollback())

	require.True(t, none.IsZero())
	require.Len(t, taken, 2)
	require.Equal(t, group, taken[0].Group)
	require.Equal(t, int64(1), taken[1].SequenceNumber)
	for _, expected := range taken {
		require.Equal(t, expected, o.receiveOne("AccountingQueue", conversation.ReceiveOptions{Max: 1, Handle: expected.Handle}))
	}
}

func TestReceiveTakesADeadLetter(t *testing.T) {
	o := newOffice(t)
	o.Run("CREATE PROCEDURE dbo.usp_Fail @Body nvarchar(max) AS THROW 50000, N'No.', 1;")
	require.NoError(t, contracts.Declare(t.Context(), o,
		contracts.Queue{Name: "Dead"},
		contracts.Queue{Name: "AccountingQueue", Procedure: new("dbo.usp_Fail"), DeadLetterQueue: new("Dead")}))
	o.Activate()
	_, err := conversation.Enqueue(t.Context(), o, "Accounting", conversation.Message{Body: "bad"})
	require.NoError(t, err)

	letter := o.receiveOne("Dead", conversation.ReceiveOptions{Wait: time.Minute})

	require.Equal(t, "bad", letter.Body)
	require.Empty(t, letter.Service)
}

func TestReceiveTakesAMessageWhoseTypeWasDropped(t *testing.T) {
	o := newOffice(t)
	_, err := conversation.Enqueue(t.Context(), o, "Accounting", conversation.Message{Type: "Expense", Body: "{}"})
	require.NoError(t, err)
	expense := contracts.MessageType{Name: "Expense"}
	require.NoError(t, contracts.Declare(t.Context(), o, contracts.Contract{Name: "Expenses", SentByInitiator: []string{contracts.Default}}))
	require.ErrorIs(t, contracts.Drop(t.Context(), o, expense), contracts.ErrInUse)
	require.NoError(t, contracts.ForceDrop(t.Context(), o, expense))

	untyped := o.receiveOne("AccountingQueue", conversation.ReceiveOptions{})

	require.Equal(t, "{}", untyped.Body)
	require.Empty(t, untyped.Type)
}

func TestDialogsShareAndChangeGroups(t *testing.T) {
	o := newOffice(t)
	first, apart := o.begin(toAccounting), o.begin(toAccounting)
	group := o.groupOf(first)
	require.NotEqual(t, group, o.groupOf(apart))

	require.NoError(t, conversation.Move(t.Context(), o, apart, group))

	for _, handle := range []conversation.Handle{
		apart,
		o.begin(conversation.Dialog{From: "Employee", To: "Accounting", RelatedConversation: first}),
		o.begin(conversation.Dialog{From: "Employee", To: "Accounting", RelatedGroup: group, Lifetime: time.Hour}),
	} {
		require.Equal(t, group, o.groupOf(handle))
	}
}

func TestEndingAndTimers(t *testing.T) {
	o := newOffice(t)
	handle := o.begin(toAccounting)
	require.NoError(t, conversation.BeginTimer(t.Context(), o, handle, time.Millisecond))
	timer := o.receiveOne("EmployeeQueue", conversation.ReceiveOptions{Wait: time.Minute})
	require.Equal(t, conversation.DialogTimerType, timer.Type)

	o.send(handle, "request")
	request := o.receiveOne("AccountingQueue", conversation.ReceiveOptions{})
	require.NoError(t, conversation.EndWithError(t.Context(), o, request.Handle, 42, "over budget"))
	refusal := o.receiveOne("EmployeeQueue", conversation.ReceiveOptions{})
	require.Equal(t, conversation.ErrorType, refusal.Type)
	require.Contains(t, refusal.Body, "<Code>42</Code><Description>over budget")

	_, err := conversation.Send(t.Context(), o, handle, conversation.Message{})
	require.ErrorIs(t, err, conversation.ErrConversationState)
	require.NoError(t, conversation.EndWithCleanup(t.Context(), o, handle))
	require.ErrorIs(t, conversation.End(t.Context(), o, handle), conversation.ErrUnknownConversation)
}

func TestErrorsMatchOnlyTheirKind(t *testing.T) {
	o := newOffice(t)
	handle := o.begin(conversation.Dialog{From: "Employee", To: "Accounting", Contract: "Expenses"})
	o.Run("CREATE PROCEDURE dbo.usp_Handle @Body nvarchar(max) AS RETURN 0;")
	require.NoError(t, contracts.Declare(t.Context(), o,
		contracts.Queue{Name: "AccountingQueue", MaxMessageBytes: new(100)},
		contracts.Queue{Name: "Off", Status: new(false)},
		contracts.Queue{Name: "Handled", Procedure: new("dbo.usp_Handle")}))
	begin := func(dialog conversation.Dialog) error {
		_, err := conversation.Begin(t.Context(), o, dialog)
		return err
	}
	send := func(m conversation.Message) error { _, err := conversation.Send(t.Context(), o, handle, m); return err }
	enqueue := func(m conversation.Message) error {
		_, err := conversation.Enqueue(t.Context(), o, "Accounting", m)
		return err
	}
	receive := func(queue string) error { _, err := o.tryReceive(queue, conversation.ReceiveOptions{}); return err }
	var stranger conversation.Group
	require.NoError(t, stranger.UnmarshalText([]byte("00112233-4455-6677-8899-AABBCCDDEEFF")))

	failures := map[error]error{
		conversation.ErrUnknownService:     begin(conversation.Dialog{From: "Nobody", To: "Accounting"}),
		conversation.ErrUnknownContract:    begin(conversation.Dialog{From: "Employee", To: "Accounting", Contract: "None"}),
		conversation.ErrUnknownMessageType: send(conversation.Message{Type: "None"}),
		conversation.ErrContractViolation:  send(conversation.Message{Type: "Receipt"}),
		conversation.ErrInvalidBody:        enqueue(conversation.Message{Type: "Expense", Body: "{"}),
		conversation.ErrMessageTooLarge:    send(conversation.Message{Type: "Expense", Body: "[" + strings.Repeat(" ", 100) + "]"}),
		conversation.ErrInvalidArgument:    send(conversation.Message{Type: "Expense", Body: "[\"\xff\"]"}),
		conversation.ErrUnknownGroup:       conversation.Move(t.Context(), o, handle, stranger),
		conversation.ErrUnknownQueue:       receive("None"),
		conversation.ErrQueueOff:           receive("Off"),
		conversation.ErrQueueHasHandler:    receive("Handled"),
	}
	for expected, err := range failures {
		require.ErrorIs(t, err, expected)
		for other := range failures {
			require.Equal(t, errors.Is(expected, other), errors.Is(err, other), "%v against %v", err, other)
		}
	}
	require.ErrorIs(t, send(conversation.Message{Type: "Expense", Body: "{}", OrderingKey: "k"}), conversation.ErrInvalidArgument)
}

func TestHandleKeepsItsTextInJSONAndSQL(t *testing.T) {
	t.Parallel()
	const text = "00112233-4455-6677-8899-AABBCCDDEEFF"
	var handle conversation.Handle
	require.NoError(t, json.Unmarshal([]byte(`"`+text+`"`), &handle))
	encoded, err := json.Marshal(handle)
	require.NoError(t, err)
	require.JSONEq(t, `"`+text+`"`, string(encoded))

	d := testdb.Empty(t)
	require.Equal(t, text, testdb.Value[conversation.Handle](d, "SELECT CAST(@p1 AS uniqueidentifier);", handle).String())
	require.True(t, testdb.Value[conversation.Handle](d, "SELECT CAST(@p1 AS uniqueidentifier);", conversation.Handle{}).IsZero())
}
