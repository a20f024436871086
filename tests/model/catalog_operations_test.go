package model_test

import (
	"slices"
	"strings"
)

func pauseQueue(m *model, tx *transaction) error {
	queue := pick(m, queues...)
	tx.lock(queue)
	tx.onCommit = append(tx.onCommit, func() { m.isPaused[queue] = true })
	return m.exec(tx, `EXEC broker.PauseQueue N'%s';`, queue)
}

func resumeQueue(m *model, tx *transaction) error {
	queue := pick(m, queues...)
	tx.lock(queue)
	tx.onCommit = append(tx.onCommit, func() { m.isPaused[queue] = false })
	return m.exec(tx, `EXEC broker.ResumeQueue N'%s';`, queue)
}

// The far side of the queue's dialogs, and its late messages, may wait too.
func declareQueue(m *model, tx *transaction) error {
	queue := pick(m, queues...)
	tx.lock(queue, allDialogs)
	if m.hasMovedService {
		tx.lock("k1", "k2")
	}
	return m.exec(tx, `EXEC broker.DeclareQueue N'%s', @MaxQueueReaders = %d, @MaxBatchSize = %d;`, queue, pick(m, 1, 2), pick(m, 1, 1000))
}

// lockOpenSends records that a key now waits for its open sends: they will commit to the old queue, and must come first.
func (m *model) lockOpenSends() {
	for _, tx := range m.transactions {
		for i := 0; tx != nil && i < len(tx.sent); i++ {
			if tx.sent[i].stream != "" {
				tx.lock(tx.sent[i].resource)
			}
		}
	}
}

func moveService(m *model, tx *transaction) error {
	tx.lock(allQueues)
	m.hasMovedService = true
	tx.onCommit = append(tx.onCommit, m.lockOpenSends)
	return m.exec(tx, `EXEC broker.DeclareService N'%s', N'%s', N'DEFAULT';`, pick(m, "A", "B", "C", "Late"), pick(m, queues...))
}

// replaceService drops a service and declares it again, except the one that dialogs may have to wait for.
func replaceService(m *model, tx *transaction) error {
	service := pick(m, "A", "B", "C", "Late")
	tx.lock(allQueues)
	tx.onCommit = append(tx.onCommit, m.lockOpenSends, func() { m.releaseOrder(service) })
	if err := m.exec(tx, `EXEC broker.DropService N'%s', @Force = 1;`, service); err != nil || service == "Late" {
		return err
	}
	return m.exec(tx, `EXEC broker.DeclareService N'%s', N'%s', N'DEFAULT';`, service, pick(m, queues...))
}

// releaseOrder ends the order of the service's one-way messages so far: a service that is declared again is a new one.
func (m *model) releaseOrder(service string) {
	messages := slices.Clone(m.messages)
	for _, tx := range m.transactions {
		if tx != nil {
			messages = append(messages, tx.sent...)
		}
	}
	for _, sent := range messages {
		sent.isUnordered = sent.isUnordered || strings.HasPrefix(sent.stream, service+" ")
	}
}

func replaceAsync(m *model, tx *transaction) error {
	tx.lock("dbo.Call")
	return m.exec(tx, `EXEC broker.DropAsync N'dbo.Call'; EXEC broker.MakeAsync N'dbo.Call', @OrderingParameter = N'@Key', @TransactionMode = N'BROKER';`)
}

// changeUnusedObjects calls procedures that must not delay any of the model's messages.
func changeUnusedObjects(m *model, tx *transaction) error {
	return m.exec(tx, "%s", pick(m,
		`EXEC broker.DeclareMessageType N'Type'; EXEC broker.DeclareContract N'Contract', @SentByAny = N'Type';
EXEC broker.DeclarePriority N'Priority', @Contract = N'Contract', @Level = 9;
EXEC broker.DropPriority N'Priority'; EXEC broker.DropContract N'Contract'; EXEC broker.DropMessageType N'Type';`,
		`EXEC broker.CreateNativeQueue N'Native'; EXEC broker.AlterNativeQueue N'Native', @Retention = 1; EXEC broker.DeclareService N'Native', N'Native';
EXEC broker.SetServiceContract N'Native', N'DEFAULT', 1; EXEC broker.DeclareTopic N'Unused'; EXEC broker.Subscribe N'Unused', N'Native';
EXEC broker.Unsubscribe N'Unused', N'Native'; EXEC broker.DropTopic N'Unused'; EXEC broker.DropService N'Native'; EXEC broker.DropNativeQueue N'Native';`,
		`EXEC broker.DeclareRelay N'Relay', N'unused'; EXEC broker.DropRelay N'Relay'; EXEC broker.DropQueue N'Relay';`,
		`EXEC broker.DeclareSchedule N'Schedule', N'dbo.Tick', N'0 0 1 1 *'; EXEC broker.DropSchedule N'Schedule';`,
		`EXEC broker.GrantQueue N'Batched', N'SEND', N'public'; EXEC broker.RevokeQueue N'Batched', N'SEND', N'public';`,
		`EXEC broker.PeekQueue N'Batched'; EXEC broker.FindErrored; EXEC broker.Diagnose; EXEC broker.Flush;`,
	))
}
