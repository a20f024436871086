// Package batch limits how long one batch of messages runs.
package batch

import (
	"iter"
	"time"
)

// LimitDuration yields the first item, and each later one while maxDuration has not passed since the first.
func LimitDuration[Item any](items []Item, maxDuration time.Duration) iter.Seq[Item] {
	return func(yield func(Item) bool) {
		startedAt := time.Now()
		for _, item := range items {
			if !yield(item) || time.Since(startedAt) > maxDuration {
				return
			}
		}
	}
}
