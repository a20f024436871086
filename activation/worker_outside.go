package activation

import (
	"cmp"
	"context"
	"database/sql"
	"strconv"
	"strings"
	"time"

	"github.com/tablebroker/tablebroker/internal/batch"
	"github.com/tablebroker/tablebroker/internal/session"
)

// outsideWorker hands a batch over with no transaction open, and then removes what was confirmed.
type outsideWorker struct {
	claimingWorker
	publish Publisher
	// batchDurationFactor multiplies the time that a batch is sized to take.
	batchDurationFactor int64
}

// relayBatchDurationFactor lets batches grow although one round trip to a distant destination takes as long as a handler's whole batch.
const relayBatchDurationFactor = 10

func (w outsideWorker) work(r *reader) (int, *failure) {
	var messages []Message
	err := r.link.Do(r.monitor.abort, requestTimeout, func(ctx context.Context, s *session.Session) (err error) {
		messages, err = r.readBatch(ctx, s)
		return err
	})
	if err != nil {
		return 0, interrupted(err)
	}

	ctx, cancel := r.handlerContext()
	defer cancel()
	began := time.Now()
	var delivery Delivery
	if len(messages) > 0 {
		delivery, err = runGuarded(ctx, r, func() Delivery { return w.publish(ctx, messages) })
		delivery.Err = cmp.Or(err, delivery.Err)
	}
	expired := ctx.Err() != nil

	maxBatchSize := r.queue.getMaxBatchSize()
	if delivery.Err != nil {
		maxBatchSize = 0
	}
	if delivery.Err == nil || len(delivery.Confirmed) > 0 {
		call := r.call("_CompleteBatch").With("FencingToken", r.fencingToken).With("MaxBatchSize", maxBatchSize).With("MessageIds", joinIDs(delivery.Confirmed)).
			With("ElapsedMs", time.Since(began).Milliseconds()/w.batchDurationFactor).With("ClaimedCount", sql.Out{Dest: &r.claimedCount})
		// A repeat of a call that did commit is refused by the fencing token.
		if err := r.execWithRetry(r.monitor.abort, call); err != nil {
			return 0, r.classify(err, false, 0)
		}
		r.fencingToken++
	}
	if delivery.Err != nil {
		return len(delivery.Confirmed), r.classify(delivery.Err, expired, delivery.Failed)
	}
	return len(delivery.Confirmed), nil
}

func joinIDs(ids []int64) string {
	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = strconv.FormatInt(id, 10)
	}
	return strings.Join(texts, ",")
}

// newSequentialPublisher calls handler for one message at a time, until one fails or maxBatchDuration has passed.
func newSequentialPublisher(handler OutsideHandler) Publisher {
	return func(ctx context.Context, messages []Message) (delivery Delivery) {
		for message := range batch.LimitDuration(messages, maxBatchDuration) {
			if err := handler(ctx, message); err != nil {
				delivery.Failed, delivery.Err = message.ID, err
				break
			}
			delivery.Confirmed = append(delivery.Confirmed, message.ID)
		}
		return delivery
	}
}
