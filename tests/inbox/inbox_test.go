// Package inbox_test shows that a deduplication key drops repeats, and nothing else.
package inbox_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/conversation"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

// inbox is a queue and a service of one name.
type inbox struct {
	*testdb.DB
	t    *testing.T
	name string
}

// send reports whether the message was stored. Its body is its key.
func (i inbox) send(on conversation.DB, service, key string) bool {
	id, err := conversation.Enqueue(i.t.Context(), on, service, conversation.Message{Body: key, DeduplicationKey: key})
	assert.NoError(i.t, err)
	return id != 0
}

func (i inbox) bodies() []string {
	return testdb.Column[string](i, `SELECT Body FROM broker.Messages WHERE QueueName = @p1 ORDER BY MessageId`, i.name)
}

func TestInbox(t *testing.T) {
	t.Parallel()
	d := testdb.New(t)
	for name, check := range map[string]func(*testing.T, inbox){
		"keys are compared exactly":                keysAreComparedExactly,
		"a key outlives its message":               keyOutlivesItsMessage,
		"a key is forgotten after the window":      keyIsForgottenAfterTheWindow,
		"services of one queue do not share keys":  servicesDoNotShareKeys,
		"a repeat waits for a send that commits":   func(t *testing.T, i inbox) { repeatWaitsForAnOpenSend(t, i, "COMMIT") },
		"a repeat replaces a send that rolls back": func(t *testing.T, i inbox) { repeatWaitsForAnOpenSend(t, i, "ROLLBACK") },
		"racing senders store each key once":       racingSendersStoreEachKeyOnce,
		"a repeat in a trigger dooms nothing":      repeatInATriggerDoomsNothing,
		"a repeat on a dialog leaves no gap":       repeatOnADialogLeavesNoGap,
	} {
		t.Run(name, func(t *testing.T) {
			i := inbox{d.For(t), t, name}
			i.Run(`EXEC broker.DeclareQueue @Name = @p1; EXEC broker.DeclareService @Name = @p1, @Queue = @p1, @Contracts = N'DEFAULT';`, name)
			check(t, i)
		})
	}
}

func keysAreComparedExactly(t *testing.T, i inbox) {
	long := strings.Repeat("x", 199)
	keys := []string{"key", "Key", "key ", "key.", "kéy", "😀", "😁", long + "a", long + "b"}
	for _, key := range slices.Concat(keys, keys) {
		i.send(i.DB, i.name, key)
	}
	assert.Equal(t, keys, i.bodies())
	for _, bad := range []string{"", long + "ab"} {
		i.Fails(51001, `EXEC broker.Enqueue @ToService = @p1, @DeduplicationKey = @p2`, i.name, bad)
	}
}

func keyOutlivesItsMessage(t *testing.T, i inbox) {
	require.True(t, i.send(i.DB, i.name, "key"))
	i.Run(`EXEC broker.Receive @Queue = @p1`, i.name)
	assert.False(t, i.send(i.DB, i.name, "key"))
	assert.Empty(t, i.bodies())
}

func keyIsForgottenAfterTheWindow(t *testing.T, i inbox) {
	i.Run(`EXEC broker.DeclareQueue @Name = @p1, @DeduplicationSeconds = 1`, i.name)
	require.True(t, i.send(i.DB, i.name, "key"))
	testdb.WaitUntil(t, "the key is taken again", func() bool { return i.send(i.DB, i.name, "key") })

	i.Activate()
	testdb.WaitFor(i, 0, `SELECT COUNT(*) FROM broker._DeduplicationKeys AS k JOIN broker.Queues AS q ON q.QueueId = k.QueueId WHERE q.Name = @p1`, i.name)
}

func servicesDoNotShareKeys(t *testing.T, i inbox) {
	i.Run(`EXEC broker.DeclareService @Name = N'Neighbour', @Queue = @p1, @Contracts = N'DEFAULT'`, i.name)
	assert.True(t, i.send(i.DB, i.name, "order 1"))
	assert.True(t, i.send(i.DB, "Neighbour", "order 1"))
	assert.False(t, i.send(i.DB, "Neighbour", "order 1"))
}

func repeatWaitsForAnOpenSend(t *testing.T, i inbox, ending string) {
	first, second := i.Session(), i.Session()
	first.Run(`BEGIN TRANSACTION`)
	require.True(t, i.send(first, i.name, "key"))
	require.True(t, i.send(second, i.name, "another key waits for nobody"))

	spid, stored := testdb.Value[int](second, `SELECT @@SPID`), make(chan bool, 1)
	go func() { stored <- i.send(second, i.name, "key") }()
	i.WaitUntilBlocked(spid)
	first.Run(ending)

	assert.Equal(t, ending == "ROLLBACK", <-stored)
	assert.Len(t, i.bodies(), 2)
}

func racingSendersStoreEachKeyOnce(t *testing.T, i inbox) {
	keys := make([]string, 25)
	for n := range keys {
		keys[n] = fmt.Sprint("event ", n)
	}
	var senders sync.WaitGroup
	for seed := range uint64(4) {
		senders.Go(func() {
			// Two senders share each order, so that they meet on every key.
			for _, n := range rand.New(rand.NewPCG(seed/2, 0)).Perm(len(keys)) {
				i.send(i.DB, i.name, keys[n])
			}
		})
	}
	senders.Wait()
	assert.ElementsMatch(t, keys, i.bodies())
}

func repeatInATriggerDoomsNothing(t *testing.T, i inbox) {
	i.Run(`CREATE TABLE dbo.Feed (Number int NOT NULL);
		GO
		CREATE TRIGGER dbo.Feed_Send ON dbo.Feed AFTER INSERT AS
			EXEC broker.Enqueue @ToService = N'` + i.name + `', @Body = N'once', @DeduplicationKey = N'same';
		GO
		BEGIN TRANSACTION; INSERT INTO dbo.Feed VALUES (1); INSERT INTO dbo.Feed VALUES (2); COMMIT;`)
	assert.Equal(t, 2, testdb.Value[int](i, `SELECT COUNT(*) FROM dbo.Feed`))
	assert.Equal(t, []string{"once"}, i.bodies())
}

func repeatOnADialogLeavesNoGap(t *testing.T, i inbox) {
	i.Run(`DECLARE @Handle uniqueidentifier;
		EXEC broker.BeginDialog @FromService = @p1, @ToService = @p1, @ConversationHandle = @Handle OUTPUT;
		EXEC broker.Send @ConversationHandle = @Handle, @Body = N'first', @DeduplicationKey = N'1';
		EXEC broker.Send @ConversationHandle = @Handle, @Body = N'repeat', @DeduplicationKey = N'1';
		EXEC broker.Enqueue @ToService = @p1, @Body = N'one-way repeat', @DeduplicationKey = N'1';
		EXEC broker.Send @ConversationHandle = @Handle, @Body = N'second', @DeduplicationKey = N'2';`, i.name)
	assert.Equal(t, []string{"0 first", "1 second"},
		testdb.Column[string](i, `SELECT CONCAT(SequenceNumber, N' ', Body) FROM broker.Messages WHERE QueueName = @p1 ORDER BY MessageId`, i.name))
}
