package activation

import (
	"context"
	"math/rand/v2"
	"time"
)

const (
	// requestTimeout bounds the activator's own requests, so that a dead network is noticed.
	requestTimeout    = 30 * time.Second
	minRequestBackoff = 50 * time.Millisecond
	maxRequestBackoff = 5 * time.Second
)

// sleep reports whether the whole time passed before ctx ended.
func sleep(ctx context.Context, duration time.Duration) bool {
	timer := time.NewTimer(duration)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}

// backoff gives delays that double from minDelay up to maxDelay.
type backoff struct{ minDelay, maxDelay, delay time.Duration }

// newBackoff returns the backoff for a request that is repeated through an outage.
func newBackoff() *backoff { return &backoff{minDelay: minRequestBackoff, maxDelay: maxRequestBackoff} }

// nextDelay shortens each delay by a random share, so that activators do not retry in step.
func (b *backoff) nextDelay() time.Duration {
	b.delay = min(max(2*b.delay, b.minDelay), b.maxDelay)
	return b.delay/2 + rand.N(b.delay/2)
}

func (b *backoff) reset() { b.delay = 0 }

// wait reports whether the next delay passed before ctx ended.
func (b *backoff) wait(ctx context.Context) bool { return sleep(ctx, b.nextDelay()) }

// signal wakes whoever waits on a channel with room for one, now or later.
func signal(channel chan<- struct{}) {
	select {
	case channel <- struct{}{}:
	default:
	}
}
