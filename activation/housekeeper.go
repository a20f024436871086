package activation

import (
	"cmp"
	"context"
	"database/sql"
	"sync/atomic"
	"time"

	"github.com/tablebroker/tablebroker/internal/procedure"
	"github.com/tablebroker/tablebroker/internal/session"
	"github.com/tablebroker/tablebroker/internal/sqlerror"
)

// housekeeper does what time makes due: takeovers, timers, expiry, purges and periodic tasks.
type housekeeper struct {
	*Activator
	link                 *session.Link
	ticks                chan struct{}
	due                  atomic.Bool
	rounds               atomic.Int64 // Finished rounds that left nothing due.
	needsClockCorrection atomic.Bool
	// expiredSince has the time at which each reader of another activator was first listed as expired.
	expiredSince map[int64]time.Time
}

func newHousekeeper(a *Activator) *housekeeper {
	return &housekeeper{Activator: a, link: a.sessions.OwnLink(), ticks: make(chan struct{}, 1)}
}

func (k *housekeeper) tick(due bool) {
	k.due.Store(due)
	signal(k.ticks)
}

func (k *housekeeper) run(ctx context.Context) {
	defer k.link.Release()
	for {
		select {
		case <-ctx.Done():
			return
		case <-k.ticks:
		}
		if k.link.Connected() {
			// This replaces a session on a former primary replica now, and not only when something is due. A failure shows at its next use.
			_, _ = k.link.Session(ctx)
		}
		if k.due.Swap(false) {
			k.takeOverExpiredReaders(ctx)
			k.housekeep(ctx)
		} else {
			clear(k.expiredSince)
		}
		if k.needsClockCorrection.Swap(false) && !k.runCall(ctx, "cannot correct stored times", procedure.Named("_CorrectFutureTimes")) {
			k.needsClockCorrection.Store(true)
		}
		for _, task := range k.periodicTasks {
			k.runTask(ctx, "a periodic task failed", func(ctx context.Context, s *session.Session) error { return task(ctx, s.Conn) })
		}
		if !k.due.Load() {
			k.rounds.Add(1)
		}
	}
}

func (k *housekeeper) housekeep(ctx context.Context) {
	var more sql.NullBool
	k.runCall(ctx, "housekeeping was put off", procedure.Named("_Housekeep").With("HasMore", sql.Out{Dest: &more}))
	if more.Bool {
		k.tick(true)
	}
}

// listedReader is a row of broker._ListExpiredReaders.
type listedReader struct {
	queueID, readerID int64
	isOwn             bool
}

func (r listedReader) newCall(name string) *procedure.Call {
	return procedure.Named(name).With("QueueId", r.queueID).With("ReaderId", r.readerID)
}

func (k *housekeeper) takeOverExpiredReaders(ctx context.Context) {
	var readers []listedReader
	k.runTask(ctx, "cannot list expired readers", func(ctx context.Context, s *session.Session) error {
		return procedure.Named("_ListExpiredReaders").With("ActivatorId", k.id).Query(ctx, s, func(rows *sql.Rows) error {
			var listed listedReader
			err := rows.Scan(&listed.queueID, &listed.readerID, &listed.isOwn)
			readers = append(readers, listed)
			return err
		})
	})
	const stillRunning = "a silent activator's handler is still running, so its slot is not yet free"
	expiredSince := map[int64]time.Time{}
	for _, listed := range readers {
		if _, isLive := k.liveReaders.Load(listed.readerID); isLive {
			continue
		}
		if listed.isOwn {
			k.runCall(ctx, stillRunning, listed.newCall("_StopReader"))
			continue
		}
		expiredSince[listed.readerID] = cmp.Or(k.expiredSince[listed.readerID], time.Now())
		// After a stall of the server every lease has expired, so a session is killed only after a second lease.
		if time.Since(expiredSince[listed.readerID]) > k.config.Lease {
			k.runCall(ctx, "cannot release the locks of a silent activator", listed.newCall("_ReleaseAbandonedLocks"))
		}
		k.runCall(ctx, stillRunning, listed.newCall("_TakeOver"))
	}
	k.expiredSince = expiredSince
}

func (k *housekeeper) runCall(ctx context.Context, warning string, call *procedure.Call) (hasSucceeded bool) {
	return k.runTask(ctx, warning, func(ctx context.Context, s *session.Session) error { return call.Exec(ctx, s) })
}

// runTask logs warning if task fails, and leaves it to the next round.
func (k *housekeeper) runTask(ctx context.Context, warning string, task func(context.Context, *session.Session) error) (hasSucceeded bool) {
	err := k.link.Do(ctx, requestTimeout, task)
	if err != nil && ctx.Err() == nil {
		k.log.Warn().Err(sqlerror.Explain(err)).Msg(warning)
	}
	return err == nil
}
