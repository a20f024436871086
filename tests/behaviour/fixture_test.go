// Package behaviour_test checks Service Broker's model, rule by rule, through the public procedures and views.
package behaviour_test

import (
	"encoding/xml"
	"fmt"
	"path"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	mssql "github.com/microsoft/go-mssqldb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/testdb"
)

const (
	errorType     = "http://schemas.microsoft.com/SQL/ServiceBroker/Error"
	endDialogType = "http://schemas.microsoft.com/SQL/ServiceBroker/EndDialog"
	timerType     = "http://schemas.microsoft.com/SQL/ServiceBroker/DialogTimer"

	unknown id = "11111111-2222-3333-4444-555555555555"
)

// id is a conversation handle or group. NULL is empty.
type id string

func (i *id) Scan(value any) error {
	var guid mssql.NullUniqueIdentifier
	err := guid.Scan(value)
	*i = ""
	if guid.Valid {
		*i = id(guid.UUID.String())
	}
	return err
}

// message is a row of broker.Receive.
type message struct {
	Status     int       `db:"status"`
	Priority   int       `db:"priority"`
	Order      int64     `db:"queuing_order"`
	Group      id        `db:"conversation_group_id"`
	Handle     id        `db:"conversation_handle"`
	Sequence   *int64    `db:"message_sequence_number"`
	Service    string    `db:"service_name"`
	ServiceID  int       `db:"service_id"`
	Contract   *string   `db:"service_contract_name"`
	ContractID int       `db:"service_contract_id"`
	Type       string    `db:"message_type_name"`
	TypeID     int       `db:"message_type_id"`
	Validation string    `db:"validation"`
	Bytes      []byte    `db:"message_body"`
	EnqueuedAt time.Time `db:"message_enqueue_time"`
	Text       *string   `db:"message_text"`
	ID         int64     `db:"message_id"`
	Key        *string   `db:"ordering_key"`
}

// String gives an application message's text, "EndDialog", "DialogTimer" or "Error" and its code.
func (m message) String() string {
	switch {
	case m.Type == errorType:
		var body struct{ Code int }
		if err := xml.Unmarshal([]byte(*m.Text), &body); err != nil {
			return err.Error()
		}
		return fmt.Sprint("Error ", body.Code)
	case m.Text == nil:
		return path.Base(m.Type)
	}
	return *m.Text
}

func summary(messages []message) string {
	texts := make([]string, len(messages))
	for i, m := range messages {
		texts[i] = m.String()
	}
	return strings.Join(texts, ", ")
}

// sharedDatabase is a database that several fixtures share, because a database is costly on Babelfish.
type sharedDatabase struct {
	t            *testing.T
	d            *testdb.DB
	fixtureCount atomic.Int32
}

func newSharedDatabase(t *testing.T) *sharedDatabase {
	t.Helper()
	d := testdb.New(t)
	d.Run(`
		EXEC broker.DeclareMessageType N'Ask';
		EXEC broker.DeclareMessageType N'Answer';
		EXEC broker.DeclareMessageType N'Xml', N'WELL_FORMED_XML';
		EXEC broker.DeclareMessageType N'Empty', N'EMPTY';
		EXEC broker.DeclareMessageType N'Json', N'JSON';
		EXEC broker.DeclareContract N'Talk', @SentByInitiator = N'Ask', @SentByTarget = N'Answer', @SentByAny = N'DEFAULT, Xml, Empty, Json';`)
	return &sharedDatabase{t: t, d: d}
}

// runSubtest runs a subtest that has the services $Client and $Server, each on a queue of its name. Only $Server accepts contracts.
func (g *sharedDatabase) runSubtest(name string, test func(s *fixture)) {
	g.t.Run(name, func(t *testing.T) {
		d := g.d.For(t)
		s := &fixture{Assertions: assert.New(t), t: t, d: d, on: d, prefix: fmt.Sprint("S", g.fixtureCount.Add(1))}
		s.run(`
			EXEC broker.DeclareQueue N'$Client';
			EXEC broker.DeclareQueue N'$Server';
			EXEC broker.DeclareService N'$Client', N'$Client';
			EXEC broker.DeclareService N'$Server', N'$Server', N'Talk, DEFAULT';`)
		test(s)
	})
}

type connection interface {
	testdb.Target
	Try(script string, args ...any) error
	Fails(number int, script string, args ...any) string
}

// fixture runs T-SQL in which $ stands for a prefix of its own.
type fixture struct {
	*assert.Assertions
	t      *testing.T
	d      *testdb.DB
	on     connection
	prefix string
}

func (s *fixture) named(text string) string { return strings.ReplaceAll(text, "$", s.prefix) }

func (s *fixture) try(script string, args ...any) error { return s.on.Try(s.named(script), args...) }

func (s *fixture) run(script string, args ...any) {
	s.t.Helper()
	require.NoError(s.t, s.try(script, args...), script)
}

func (s *fixture) fails(number int, script string, args ...any) string {
	s.t.Helper()
	return s.on.Fails(number, s.named(script), args...)
}

func value[T any](s *fixture, query string, args ...any) T {
	s.t.Helper()
	return testdb.Value[T](s.on, s.named(query), args...)
}

// list joins the values of a query's only column.
func (s *fixture) list(query string, args ...any) string {
	s.t.Helper()
	return strings.Join(testdb.Column[string](s.on, s.named(query), args...), ", ")
}

func (s *fixture) shows(expected, query string, args ...any) {
	s.t.Helper()
	s.Equal(s.named(expected), s.list(query, args...), query)
}

func (s *fixture) waitForResult(expected, query string) {
	s.t.Helper()
	last := ""
	defer func() {
		if last != expected {
			s.t.Logf("expected %q, last saw %q", expected, last)
		}
	}()
	testdb.WaitUntil(s.t, query, func() bool { last = s.list(query); return last == expected })
}

// transaction returns the fixture on another connection, inside a transaction.
func (s *fixture) transaction() *fixture {
	other := *s
	other.on = s.d.Session()
	other.run(`BEGIN TRANSACTION;`)
	return &other
}

// meanwhile starts a script. The result waits for it to end.
func (s *fixture) meanwhile(script string, args ...any) (wait func() error) {
	ended := make(chan error, 1)
	go func() { ended <- s.try(script, args...) }()
	return func() error { return <-ended }
}

// beginWith begins a dialog with the given arguments of broker.BeginDialog.
func (s *fixture) beginWith(arguments string, args ...any) id {
	s.t.Helper()
	return value[id](s, `DECLARE @h uniqueidentifier; EXEC broker.BeginDialog `+arguments+`, @ConversationHandle = @h OUTPUT; SELECT @h;`, args...)
}

const toServer = `N'$Client', N'$Server', N'Talk'`

// begin begins a dialog from $Client to $Server, and sends the bodies.
func (s *fixture) begin(bodies ...string) id {
	s.t.Helper()
	handle := s.beginWith(toServer)
	s.send(handle, bodies...)
	return handle
}

// connect returns both handles of a dialog whose first message has been received.
func (s *fixture) connect() (client, server id) {
	s.t.Helper()
	client = s.begin("hello")
	server = s.far(client)
	s.receives("hello", `N'$Server', @ConversationHandle = @p1`, server)
	return client, server
}

func (s *fixture) send(handle id, bodies ...string) {
	s.t.Helper()
	for _, body := range bodies {
		s.run(`EXEC broker.Send @p1, @Body = @p2;`, handle, body)
	}
}

func (s *fixture) end(handle id) {
	s.t.Helper()
	s.run(`EXEC broker.EndConversation @p1;`, handle)
}

// receives calls broker.Receive with the arguments, and checks the summary of what comes.
func (s *fixture) receives(expected, arguments string, args ...any) []message {
	s.t.Helper()
	messages := s.receive(arguments, args...)
	require.Equal(s.t, expected, summary(messages))
	return messages
}

func (s *fixture) receive(arguments string, args ...any) []message {
	s.t.Helper()
	return testdb.Rows[message](s.on, s.named(`EXEC broker.Receive `+arguments), args...)
}

func (s *fixture) far(handle id) id {
	s.t.Helper()
	return value[id](s, `SELECT f.ConversationHandle FROM broker.ConversationEndpoints AS e
		JOIN broker.ConversationEndpoints AS f ON f.ConversationId = e.ConversationId AND f.IsInitiator <> e.IsInitiator WHERE e.ConversationHandle = @p1`, handle)
}

func (s *fixture) group(handle id) id {
	s.t.Helper()
	return value[id](s, `SELECT ConversationGroupId FROM broker.ConversationEndpoints WHERE ConversationHandle = @p1`, handle)
}

// Queries for [fixture.shows].
const (
	states       = `SELECT State FROM broker.ConversationEndpoints WHERE ServiceName LIKE N'$[CS]%' ORDER BY IsInitiator DESC, State`
	errored      = `SELECT CONCAT(Body, N' ', ErrorNumber) FROM broker.ErroredMessages WHERE ServiceName LIKE N'$[CS]%' ORDER BY MessageId`
	waiting      = `SELECT COALESCE(Body, MessageType) FROM broker.Messages WHERE QueueName LIKE N'$[CS]%' ORDER BY MessageId`
	transmitting = `SELECT Body FROM broker.TransmissionQueue WHERE FromService = N'$Client' ORDER BY MessageId`
)

// passAnHour brings the fixture's lifetimes and timers an hour nearer, so that no test races a clock.
func (s *fixture) passAnHour() {
	s.t.Helper()
	s.run(`
		DECLARE @Handles TABLE (Handle uniqueidentifier);
		INSERT INTO @Handles SELECT ConversationHandle FROM broker.ConversationEndpoints WHERE ServiceName LIKE N'$[CS]%';
		UPDATE broker._Endpoints SET ExpiresAt = DATEADD(hour, -1, ExpiresAt) WHERE Handle IN (SELECT Handle FROM @Handles);
		UPDATE broker._Timers SET DueAt = DATEADD(hour, -1, DueAt) WHERE Handle IN (SELECT Handle FROM @Handles);`)
}
