package model_test

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"
)

// operation calls public procedures in a transaction, and records their expected effect.
type operation func(m *model, tx *transaction) error

var (
	queues   = []string{"Batched", "Own", receivedQueue}
	services = []string{"A", "B", "C"}
	keys     = []string{"", "k1", "k1", "k2"}

	weightedOperations = []struct {
		weight int
		apply  operation
	}{
		{16, enqueue}, {4, enqueueMany}, {3, publish}, {4, callAsync},
		{6, beginDialog}, {16, send}, {3, endConversation}, {2, beginTimer}, {1, moveConversation},
		{5, receive}, {4, receiveOne}, {1, getConversationGroup},
		{9, retryErrored}, {4, discardErrored}, {2, pauseQueue}, {4, resumeQueue},
		{2, declareQueue}, {4, moveService}, {2, replaceService}, {1, replaceAsync}, {4, changeUnusedObjects},
	}
)

func (m *model) pickOperation() operation {
	totalWeight := 0
	for _, candidate := range weightedOperations {
		totalWeight += candidate.weight
	}
	remaining := m.random.IntN(totalWeight)
	for i := 0; ; i++ {
		if remaining -= weightedOperations[i].weight; remaining < 0 {
			return weightedOperations[i].apply
		}
	}
}

func pick[T any](m *model, choices ...T) T { return choices[m.random.IntN(len(choices))] }

func (m *model) addMessage(tx *transaction, stream, resource string) *message {
	m.sendCount++
	sent := &message{name: fmt.Sprint("m", m.sendCount), stream: stream, resource: resource, sendStep: m.step, sendIndex: m.sendCount}
	sent.body = sent.name + pick(m, " fails", " fails", " invalid", " ends", "", "", "", "", "", "", "", "", "", "")
	tx.sent = append(tx.sent, sent)
	return sent
}

// addOneWayMessage returns the message, and its key as a T-SQL literal.
func (m *model) addOneWayMessage(tx *transaction, target string) (*message, string) {
	key := pick(m, keys...)
	if key == "" {
		return m.addMessage(tx, "", "unordered"), "NULL"
	}
	return m.addMessage(tx, target+" "+key, key), "N'" + key + "'"
}

func (m *model) pickTiming() string {
	return pick(m, ", @DelaySeconds = 1", ", @TimeToLiveSeconds = 1", "", "", "", "", "", "", "", "")
}

func enqueue(m *model, tx *transaction) error {
	service := pick(m, services...)
	sent, key := m.addOneWayMessage(tx, service)
	return m.exec(tx, `EXEC broker.Enqueue N'%s', N'%s', @OrderingKey = %s%s;`, service, sent.body, key, m.pickTiming())
}

func enqueueMany(m *model, tx *transaction) error {
	service := pick(m, services...)
	var values []string
	for ordinal := range 2 + m.random.IntN(4) {
		sent, key := m.addOneWayMessage(tx, service)
		values = append(values, fmt.Sprintf("(%d, N'%s', %s)", ordinal, sent.body, key))
	}
	return m.exec(tx, `DECLARE @List broker.MessageList; INSERT @List (Ordinal, Body, OrderingKey) VALUES %s; EXEC broker.EnqueueMany N'%s', @List;`,
		strings.Join(values, ", "), service)
}

func publish(m *model, tx *transaction) error {
	sent, key := m.addOneWayMessage(tx, "Subscriber")
	return m.exec(tx, `EXEC broker.Publish N'Topic', N'%s', @OrderingKey = %s, @DeduplicationKey = N'%s';`, sent.body, key, sent.name)
}

func callAsync(m *model, tx *transaction) error {
	sent, key := m.addOneWayMessage(tx, "dbo.Call")
	return m.exec(tx, `EXEC dbo.CallAsync N'%s', %s;`, sent.body, key)
}

func beginDialog(m *model, tx *transaction) error {
	rows, err := query[string](m, tx, `DECLARE @Handle uniqueidentifier; EXEC broker.BeginDialog N'%s', N'%s', @ConversationHandle = @Handle OUTPUT%s;
SELECT CONCAT(Handle, N' ', FarHandle) FROM broker._Endpoints WITH (NOLOCK) WHERE Handle = @Handle;`,
		pick(m, services...), pick(m, "A", "B", "C", "Late"), pick(m, ", @LifetimeSeconds = 3", "", "", ""))
	if err == nil {
		tx.onCommit = append(tx.onCommit, func() { m.dialogs = append(m.dialogs, dialog{[2]string(strings.Fields(rows[0]))}) })
	}
	return err
}

// onDialog makes an operation on one side of a recent dialog.
func onDialog(apply func(m *model, tx *transaction, handle, resource string) error) operation {
	return func(m *model, tx *transaction) error {
		if len(m.dialogs) == 0 {
			return beginDialog(m, tx)
		}
		chosen := pick(m, m.dialogs[max(0, len(m.dialogs)-3):]...)
		resource := "dialog " + chosen.handles[0]
		tx.lock(resource)
		return apply(m, tx, chosen.handles[pick(m, 0, 0, 0, 1)], resource)
	}
}

var (
	send = onDialog(func(m *model, tx *transaction, handle, resource string) error {
		if m.random.IntN(10) == 0 {
			// Its body is binary, so the model does not follow it.
			return m.exec(tx, `EXEC broker.SendXml '%s', @Body = N'<a/>';`, handle)
		}
		sent := m.addMessage(tx, handle, resource)
		return m.exec(tx, `EXEC broker.Send '%s', @Body = N'%s'%s;`, handle, sent.body, m.pickTiming())
	})
	endConversation = onDialog(func(m *model, tx *transaction, handle, _ string) error {
		return m.exec(tx, `EXEC broker.EndConversation '%s'%s;`, handle, pick(m, "", "", ", 50001, N'An error.'", ", @WithCleanup = 1"))
	})
	beginTimer = onDialog(func(m *model, tx *transaction, handle, _ string) error {
		return m.exec(tx, `EXEC broker.BeginConversationTimer '%s', 1;`, handle)
	})
	moveConversation = onDialog(func(m *model, tx *transaction, handle, _ string) error {
		return m.exec(tx, `DECLARE @Group uniqueidentifier = (SELECT ConversationGroupId FROM broker.ConversationEndpoints WHERE ConversationHandle = '%s');
EXEC broker.MoveConversation '%s', @Group;`, pick(m, m.dialogs...).handles[0], handle)
	})
)

// A receive also fires timers and completes pending ends, which locks both sides of their dialogs.
func lockForReceive(tx *transaction) { tx.lock(receivedQueue, allDialogs) }

// received has the columns of broker.Receive that the model reads.
type received struct {
	Text sql.NullString `db:"message_text"`
}

func receive(m *model, tx *transaction) error {
	lockForReceive(tx)
	rows, err := query[received](m, tx, `DECLARE @Needed bit; EXEC broker.PrepareNativeReceive N'%[1]s', @Needed OUTPUT; EXEC broker.Receive N'%[1]s';`, receivedQueue)
	for i := 0; err == nil && i < len(rows); i++ {
		if namePattern.MatchString(rows[i].Text.String) {
			err = m.exec(tx, `INSERT dbo.Handled (Body) VALUES (N'%s');`, rows[i].Text.String)
		}
	}
	return err
}

func receiveOne(m *model, tx *transaction) error {
	lockForReceive(tx)
	return m.exec(tx, `DECLARE @Body broker.LongText; EXEC broker.ReceiveOne N'%s', @Body = @Body OUTPUT;
IF @Body LIKE N'm%%' INSERT dbo.Handled (Body) VALUES (@Body);`, receivedQueue)
}

func getConversationGroup(m *model, tx *transaction) error {
	lockForReceive(tx)
	return m.exec(tx, `DECLARE @Group uniqueidentifier; EXEC broker.GetConversationGroup N'%s', @Group OUTPUT;`, receivedQueue)
}

// onErrored makes an operation on an errored message.
func onErrored(apply func(m *model, tx *transaction, sent *message, r row) error) operation {
	return func(m *model, tx *transaction) error {
		errored := slices.DeleteFunc(slices.Clone(m.messages), func(sent *message) bool {
			_, isErrored := m.findRow(sent, "errored")
			return !isErrored || sent.discardingTransaction != nil
		})
		if len(errored) == 0 {
			return enqueue(m, tx)
		}
		sent := pick(m, errored...)
		r, _ := m.findRow(sent, "errored")
		if sent.stream != "" {
			tx.lock(sent.resource)
		}
		return apply(m, tx, sent, r)
	}
}

var (
	retryErrored = onErrored(func(m *model, tx *transaction, sent *message, r row) error {
		m.d.Run(`INSERT dbo.Repaired (Body) VALUES (@p1);`, sent.body)
		sent.isUnordered = sent.isUnordered || r.isPassable()
		tx.lock(sent.name)
		return m.exec(tx, `EXEC broker.RetryErrored %d; -- %s`, r.ID, sent.name)
	})
	discardErrored = onErrored(func(m *model, tx *transaction, sent *message, r row) error {
		// SQL Server skips a message that another transaction has locked.
		counts, err := query[int](m, tx, `DECLARE @Count int; EXEC broker.DiscardErrored %d, @Count = @Count OUTPUT; SELECT @Count; -- %s`, r.ID, sent.name)
		if err == nil && counts[0] == 1 {
			sent.discardingTransaction = tx
		}
		return err
	})
)
