package inspect

import (
	"context"
	"sync"
	"time"
)

const (
	shortestRest = time.Second
	// restFactor keeps a query from running for more than a tenth of the time.
	restFactor = 9
	// refreshTimeout is how long a reader who could have the last result waits for a new one.
	refreshTimeout = 400 * time.Millisecond
	// staleLimit is how long past its rest a result is still better than waiting.
	staleLimit = 2 * time.Minute
	queryLimit = 2 * time.Minute
)

func restAfter(took time.Duration) time.Duration { return max(shortestRest, restFactor*took) }

// Totals has the results that cost a pass over all messages or conversations.
// They are read only when asked for, and shared by all who ask.
type Totals struct {
	Health      *Cached[[]QueueHealth]
	Findings    *Cached[[]Finding]
	Causes      *Cached[[]Cause]
	Routes      *Cached[[]Route]
	Undelivered *Cached[[]Undelivered]
}

// NewTotals returns totals whose queries stop when ctx ends.
func NewTotals(ctx context.Context, d *Database) *Totals {
	return &Totals{NewCached(ctx, d.Health), NewCached(ctx, d.Diagnose), NewCached(ctx, d.Causes), NewCached(ctx, d.Routes), NewCached(ctx, d.Undelivered)}
}

// Expire has what a pause, retry or discard changes read again.
func (t *Totals) Expire() {
	t.Health.Expire()
	t.Findings.Expire()
	t.Causes.Expire()
}

// Cached is the last result of a costly query. One query runs at a time.
type Cached[T any] struct {
	ctx   context.Context
	query func(context.Context) (T, error)

	mutex     sync.Mutex
	value     T
	err       error
	readAt    time.Time
	took      time.Duration
	isExpired bool
	running   chan struct{} // Closed when the running query ends; nil if none runs.
}

func NewCached[T any](ctx context.Context, query func(context.Context) (T, error)) *Cached[T] {
	return &Cached[T]{ctx: ctx, query: query}
}

// Get returns a result, which callers must not change, and when it was read.
// If the query is slow it returns the last result, and leaves the next one running.
// The time is zero if ctx ended before there was a result worth returning.
func (c *Cached[T]) Get(ctx context.Context) (value T, readAt time.Time, err error) {
	running, giveUp := c.refresh()
	if running != nil {
		select {
		case <-running:
		case <-giveUp:
		case <-ctx.Done():
			if giveUp == nil {
				return value, readAt, ctx.Err()
			}
		}
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.value, c.readAt, c.err
}

// Expire makes the next Get start a query.
func (c *Cached[T]) Expire() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.isExpired = true
}

// refresh starts a query if one is due, and says what to wait for and for how long.
func (c *Cached[T]) refresh() (running <-chan struct{}, giveUp <-chan time.Time) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	overdue := time.Since(c.readAt.Add(c.took + restAfter(c.took)))
	if c.running == nil && (c.isExpired || overdue > 0) {
		c.running, c.isExpired = make(chan struct{}), false
		go c.run()
	}
	switch {
	case overdue > staleLimit:
		return c.running, nil
	case c.took > refreshTimeout:
		return nil, nil
	}
	return c.running, time.After(refreshTimeout)
}

func (c *Cached[T]) run() {
	ctx, cancel := context.WithTimeout(c.ctx, queryLimit)
	defer cancel()
	began := time.Now()
	value, err := c.query(ctx)

	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.value, c.err, c.readAt, c.took = value, err, began, time.Since(began)
	if err != nil {
		// A slow failure must not put off the next try.
		c.readAt, c.took = time.Now(), 0
	}
	close(c.running)
	c.running = nil
}
