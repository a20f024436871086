package model_test

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tablebroker/tablebroker/internal/testdb"
)

const (
	pollInterval = 20 * time.Millisecond
	// expectedViolationTimeout is how long the violation of a deliberate defect must last.
	expectedViolationTimeout = 5 * time.Second
)

var (
	errViewCount = errors.New("a committed message is not in exactly one view")
	errOrder     = errors.New("a message overtook an earlier one")
	errProgress  = errors.New("a ready message is not handled")

	namePattern = regexp.MustCompile(`\bm\d+\b`)
)

// row is a message in one of the views, or in dbo.Handled.
type row struct {
	Source, Body, QueueName string
	// Partition is its key or the receiving side's handle.
	Partition string
	ID        int64
	// ErrorNumber is 0 unless it is errored.
	ErrorNumber int
	// IsBlocking is set for a message that is not yet due, and for an errored message that holds later ones.
	IsBlocking bool
}

// isPassable reports whether later messages may pass it. A handler's error holds them; expiry, refusals, ends and drops do not.
func (r row) isPassable() bool {
	return r.Source == "errored" && (r.ErrorNumber < 0 || r.ErrorNumber == 51101 || r.ErrorNumber == 51107)
}

// snapshot has the rows of each message, by its name.
type snapshot map[string][]row

const snapshotQuery = `
SELECT 'queued' AS Source, Body, COALESCE(QueueName, N'') AS QueueName, MessageId AS ID, 0 AS ErrorNumber,
       COALESCE(OrderingKey, CAST(ConversationHandle AS nvarchar(36)), N'') AS [Partition],
       CAST(CASE WHEN DueAt > SYSUTCDATETIME() THEN 1 ELSE 0 END AS bit) AS IsBlocking
FROM broker.Messages WHERE Body IS NOT NULL
UNION ALL
SELECT 'errored', Body, COALESCE(QueueName, N''), MessageId, ErrorNumber,
       COALESCE(OrderingKey, CAST(ConversationHandle AS nvarchar(36)), N''), HoldsLaterMessages
FROM broker.ErroredMessages WHERE Body IS NOT NULL
UNION ALL
SELECT 'transmitting', Body, N'', MessageId, 0, N'', CAST(0 AS bit) FROM broker.TransmissionQueue WHERE Body IS NOT NULL
UNION ALL
SELECT 'handled', Body, N'', Id, 0, N'', CAST(0 AS bit) FROM dbo.Handled WITH (NOLOCK)`

// waitForInvariants polls, because the activator moves messages between the views while they are read.
func (m *model) waitForInvariants() error {
	for startedAt := time.Now(); ; time.Sleep(pollInterval) {
		m.snapshot = snapshot{}
		for _, r := range testdb.Rows[row](m.d, snapshotQuery) {
			name := namePattern.FindString(r.Body)
			m.snapshot[name] = append(m.snapshot[name], r)
		}
		err := m.checkInvariants()
		if err == nil {
			return nil
		}
		if elapsed := time.Since(startedAt); elapsed > m.timeout || (errors.Is(err, m.expectedViolation) && elapsed > expectedViolationTimeout) {
			return fmt.Errorf("after step %d: %w", m.step, err)
		}
	}
}

func (m *model) checkInvariants() error {
	if err := m.checkViewCounts(); err != nil {
		return err
	}
	if err := m.checkOrder(); err != nil {
		return err
	}
	if ready := m.findReady(false); ready != nil {
		return fmt.Errorf("%w: %+v", errProgress, *ready)
	}
	return nil
}

func (m *model) checkViewCounts() error {
	known := map[string]bool{"": true}
	for _, tx := range m.transactions {
		for i := 0; tx != nil && i < len(tx.sent); i++ {
			known[tx.sent[i].name] = true
		}
	}
	for _, sent := range m.messages {
		known[sent.name] = true
		rows, expected := m.snapshot[sent.name], 1
		if sent.isDiscarded || (sent.discardingTransaction != nil && len(rows) == 0) {
			expected = 0
		}
		if len(rows) != expected {
			return fmt.Errorf("%w: %s should have %d rows, and has %+v", errViewCount, sent.body, expected, rows)
		}
	}
	for name, rows := range m.snapshot {
		if !known[name] {
			return fmt.Errorf("%w: the send of %+v was rolled back", errViewCount, rows)
		}
	}
	return nil
}

func (m *model) checkOrder() error {
	for _, later := range m.messages {
		laterRow, isHandled := m.findRow(later, "handled")
		if !isHandled {
			continue
		}
		for _, earlier := range m.messages {
			if !earlier.precedes(later) {
				continue
			}
			for _, r := range m.snapshot[earlier.name] {
				if !r.isPassable() && (r.Source != "handled" || r.ID > laterRow.ID) {
					return fmt.Errorf("%w: %s was handled before %+v", errOrder, later.body, r)
				}
			}
		}
	}
	return nil
}

func (m *model) findRow(sent *message, source string) (row, bool) {
	if rows := m.snapshot[sent.name]; len(rows) == 1 && rows[0].Source == source {
		return rows[0], true
	}
	return row{}, false
}

// findReady returns a queued message that nothing may delay: in the queue that has no handler if isReceived, and otherwise in any other.
func (m *model) findReady(isReceived bool) *row {
	for _, sent := range m.messages {
		r, isQueued := m.findRow(sent, "queued")
		if !isQueued || r.IsBlocking || (r.QueueName == receivedQueue) != isReceived || m.isPaused[r.QueueName] {
			continue
		}
		if m.isLocked(allQueues, r.QueueName, sent.resource, sent.name) || (strings.HasPrefix(sent.resource, "dialog") && m.isLocked(allDialogs)) {
			continue
		}
		if r.Partition == "" || !slices.ContainsFunc(m.messages, func(other *message) bool { return m.blocks(other, r) }) {
			return &r
		}
	}
	return nil
}

// blocks reports whether a message is delayed or errored in r's partition, and so may be ahead of it.
func (m *model) blocks(other *message, r row) bool {
	return slices.ContainsFunc(m.snapshot[other.name], func(o row) bool {
		return o.IsBlocking && o.QueueName == r.QueueName && o.Partition == r.Partition && !m.follows(other, r)
	})
}

func (m *model) follows(other *message, r row) bool {
	name := namePattern.FindString(r.Body)
	index := slices.IndexFunc(m.messages, func(sent *message) bool { return sent.name == name })
	return m.messages[index].precedes(other)
}
