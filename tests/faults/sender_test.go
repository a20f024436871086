//go:build unix

package faults_test

import (
	"context"
	"database/sql"
	"slices"
	"sync"
	"time"

	"github.com/tablebroker/tablebroker/internal/session"
)

// sendBatch is the messages of one sending transaction, which have consecutive serial numbers.
type sendBatch struct {
	queue          *queue
	first, count   int
	firstKey, keys int
	delay          time.Duration
	fault          handlerFault // Injected by the middle message.
	// wasOpen is set if later sends committed before this one ended.
	wasOpen, rolledBack bool

	// The send committed between sentAt and committedAt. releasedAt is when a message that held its key was retried.
	sentAt, committedAt, releasedAt time.Time
}

func (p sendBatch) getFaultSerial() int { return p.first + p.count/2 }

func (p sendBatch) post(ctx context.Context, s *session.Session) error {
	_, err := s.ExecContext(ctx, "dbo.SendBatch", sql.Named("Queue", p.queue.name), sql.Named("First", p.first), sql.Named("Count", p.count),
		sql.Named("FirstKey", p.firstKey), sql.Named("Keys", p.keys), sql.Named("Fault", p.fault.name), sql.Named("DelaySeconds", int(p.delay.Seconds())))
	return err
}

// sender numbers messages in the order that it commits them, and remembers them outside the database.
type sender struct {
	sendMutex sync.Mutex // Held from numbering a sendBatch to its commit.
	link      *session.Link
	clock     databaseClock

	mutex   sync.Mutex
	batches []sendBatch
	serial  int
}

// update changes the record of a sendBatch.
func (s *sender) update(p sendBatch, change func(*sendBatch)) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	index, _ := slices.BinarySearchFunc(s.batches, p.first, func(other sendBatch, first int) int { return other.first - first })
	change(&s.batches[index])
}

func (s *sender) recordCommit(p sendBatch) {
	s.update(p, func(p *sendBatch) { p.committedAt = s.clock.getTime() })
}

func (s *sender) assignSerials(p sendBatch) sendBatch {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	p.first, p.sentAt = s.serial, s.clock.getTime()
	s.serial += p.count
	s.batches = append(s.batches, p)
	return p
}

func (s *sender) send(ctx context.Context, p sendBatch) (sendBatch, error) {
	s.sendMutex.Lock()
	defer s.sendMutex.Unlock()
	p = s.assignSerials(p)
	defer s.recordCommit(p)
	return p, runWithRetry(ctx, s.link, p.post)
}

// sendMix sends at least this many messages, in the proportions of trafficMix.
func (s *sender) sendMix(ctx context.Context, messageCount int) error {
	for ; messageCount > 0; messageCount -= mixSize {
		for _, p := range trafficMix {
			p.count = (min(messageCount, mixSize)*p.count + mixSize - 1) / mixSize
			if _, err := s.send(ctx, p); err != nil {
				return err
			}
		}
	}
	return nil
}

// getNextSerial returns the serial number that the next message will get.
func (s *sender) getNextSerial() int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.serial
}

func (s *sender) getBatches() []sendBatch {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.batches)
}

func (s *sender) countCommitted(targets ...*queue) (messages int) {
	for _, p := range s.getBatches() {
		if !p.rolledBack && slices.Contains(targets, p.queue) {
			messages += p.count
		}
	}
	return messages
}

func (s *sender) close() {
	s.sendMutex.Lock()
	defer s.sendMutex.Unlock()
	s.link.Release()
}
