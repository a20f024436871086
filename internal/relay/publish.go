package relay

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/tablebroker/tablebroker/activation"
	"github.com/tablebroker/tablebroker/internal/batch"
)

// maxBatchDuration is when a batch is cut short, so that what was confirmed is removed soon and a stop is quick.
const maxBatchDuration = 2 * time.Second

// link is one connection to a destination, for one reader at a time.
type link interface {
	// send publishes messages that need no order among them. It returns the outcomes
	// of the first one or more, and returns soon after ctx ends.
	send(ctx context.Context, subBatch []activation.Message) []error
	close()
}

type dialer func(context.Context) (link, error)

// failureKind says whose fault a failure is.
type failureKind int

const (
	unconfirmed          failureKind = iota // The destination's or the message's, as later messages will show. This is what an unmarked error means.
	outage                                  // The destination's, or the network's.
	refused                                 // The message's, though a later attempt may succeed.
	unsendable                              // The message's, for good.
	unsendableInSubBatch                    // That of some message that was sent together with this one, for good.
)

type failure struct {
	error
	kind failureKind
	wait time.Duration
}

func newFailure(kind failureKind, err error) error { return &failure{error: err, kind: kind} }

func (f failure) mayBeOutage() bool { return f.kind == outage || f.kind == unconfirmed }

func failureOf(err error) failure {
	if marked, ok := errors.AsType[*failure](err); ok {
		return *marked
	}
	return failure{error: err}
}

// Destination is where one name leads. Readers share it.
type Destination struct {
	name     string
	dial     dialer
	timeout  time.Duration
	redactor *strings.Replacer

	mutex sync.Mutex
	idle  []link
}

// Publish is an [activation.Publisher]. A message is sent only after the one before it in its key has
// been confirmed, so neither a refusal nor a lost connection can let one overtake another.
func (d *Destination) Publish(ctx context.Context, messages []activation.Message) (delivery activation.Delivery) {
	link, err := d.connect(ctx)
	if err != nil {
		return activation.Delivery{Err: d.report(failure{error: err, kind: outage})}
	}
	var worst *failure
	for subBatch := range batch.LimitDuration(splitByKeyOrder(messages), maxBatchDuration) {
		outcomes := d.send(ctx, link, subBatch)
		for i, err := range outcomes {
			if err == nil {
				delivery.Confirmed = append(delivery.Confirmed, subBatch[i].ID)
			} else if failed := failureOf(err); worst == nil || (failed.mayBeOutage() && !worst.mayBeOutage()) {
				worst, delivery.Failed = &failed, subBatch[i].ID
			}
		}
		if worst != nil || len(outcomes) < len(subBatch) {
			break
		}
	}

	switch {
	case worst == nil:
		d.keep(link)
		return delivery
	case worst.mayBeOutage():
		// What broke this connection has probably broken the idle ones.
		d.disconnect()
		link.close()
	case worst.kind == unsendableInSubBatch:
		link.close()
		delivery.Failed = 0
	default:
		d.keep(link)
	}
	delivery.Err = d.report(*worst)
	return delivery
}

// splitByKeyOrder splits a batch so that no sub-batch has two messages of one key, and each key's messages are in successive sub-batches.
func splitByKeyOrder(messages []activation.Message) [][]activation.Message {
	var subBatches [][]activation.Message
	depth := map[string]int{}
	for _, message := range messages {
		key, at := keyOf(message), 0
		if key != "" {
			at = depth[key]
			depth[key]++
		}
		if at == len(subBatches) {
			subBatches = append(subBatches, nil)
		}
		subBatches[at] = append(subBatches[at], message)
	}
	return subBatches
}

func (d *Destination) send(ctx context.Context, link link, subBatch []activation.Message) []error {
	ctx, cancel := context.WithTimeout(ctx, d.timeout)
	defer cancel()
	outcomes := link.send(ctx, subBatch)
	for i, err := range outcomes {
		if err != nil && ctx.Err() != nil {
			failed := failureOf(err)
			if failed.kind != outage {
				failed.kind = unconfirmed
			}
			outcomes[i] = newFailure(failed.kind, fmt.Errorf("no confirmation came within %s: %w", d.timeout, failed.error))
		}
	}
	return outcomes
}

// untilFailure sends one message at a time, until one fails or the batch has had its time.
func untilFailure(subBatch []activation.Message, send func(activation.Message) error) (outcomes []error) {
	for message := range batch.LimitDuration(subBatch, maxBatchDuration) {
		err := send(message)
		if outcomes = append(outcomes, err); err != nil {
			break
		}
	}
	return outcomes
}

// report keeps only the error's text, so that a far database's error number is not taken for one of ours.
func (d *Destination) report(failed failure) error {
	text := d.redactor.Replace(failed.Error())
	if failed.kind == outage {
		return activation.Unavailable(fmt.Errorf("destination %s is unavailable: %s", d.name, text), failed.wait)
	}
	if failed.kind == unconfirmed {
		return activation.Unconfirmed(fmt.Errorf("destination %s is unavailable, or fails for this message: %s", d.name, text))
	}
	err := fmt.Errorf("destination %s refused the message: %s", d.name, text)
	if failed.kind == refused {
		return activation.RetryAfter(err, failed.wait)
	}
	return activation.Permanent(err)
}

func (d *Destination) connect(ctx context.Context) (link, error) {
	d.mutex.Lock()
	if last := len(d.idle) - 1; last >= 0 {
		defer d.mutex.Unlock()
		link := d.idle[last]
		d.idle = d.idle[:last]
		return link, nil
	}
	d.mutex.Unlock()
	ctx, cancel := context.WithTimeout(ctx, d.timeout)
	defer cancel()
	return d.dial(ctx)
}

func (d *Destination) keep(link link) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.idle = append(d.idle, link)
}

func (d *Destination) disconnect() {
	d.mutex.Lock()
	idle := d.idle
	d.idle = nil
	d.mutex.Unlock()
	for _, link := range idle {
		link.close()
	}
}
