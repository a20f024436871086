package activation

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tablebroker/tablebroker/internal/procedure"
	"github.com/tablebroker/tablebroker/internal/session"
	"github.com/tablebroker/tablebroker/internal/sqlerror"
	"github.com/tablebroker/tablebroker/internal/tsql"
)

const (
	heartbeatInterval   = time.Second
	schemaCheckInterval = 10 * time.Second
	// shutdownTimeout bounds each last request of an activator that is stopping.
	shutdownTimeout = 5 * time.Second
)

// heartbeat keeps the activator's readers from being taken over. It has a
// connection of its own, so that no handler can delay it.
type heartbeat struct {
	*Activator
	link       *session.Link
	keeper     *housekeeper
	stop       context.CancelCauseFunc
	registered chan struct{}
}

func newHeartbeat(a *Activator, stop context.CancelCauseFunc) *heartbeat {
	return &heartbeat{Activator: a, link: a.sessions.OwnLink(), keeper: newHousekeeper(a), stop: stop, registered: make(chan struct{})}
}

func (h *heartbeat) run(ctx context.Context) {
	defer h.leave(ctx)
	register := sync.OnceFunc(func() { close(h.registered) })
	checked, failing := time.Now(), false
	for {
		// A timeout as short as the lease would reconnect on every heartbeat, and add login load to a slow server.
		err := h.link.Do(ctx, requestTimeout, h.renewLease)
		if sqlerror.IsReadOnly(err) {
			// A session that only reads, such as the monitor's, would never notice that it is on a former primary replica.
			h.sessions.ExpireSessions()
		}
		if time.Since(checked) > schemaCheckInterval {
			checked = time.Now()
			h.sessions.Trim()
			if mismatch := h.link.Do(ctx, requestTimeout, checkSchema); errors.Is(mismatch, ErrSchemaVersion) {
				h.stop(mismatch)
			}
		}
		if ctx.Err() != nil {
			return
		}
		h.ready.Store(err == nil)
		switch {
		case err != nil && !failing:
			h.log.Warn().Err(sqlerror.Explain(err)).Msg("lost the database; trying again")
		case err == nil && failing:
			h.log.Info().Msg("reached the database again")
		}
		if failing = err != nil; !failing {
			register()
		}
		if !sleep(ctx, min(heartbeatInterval, h.config.Lease/4)) {
			return
		}
	}
}

func (h *heartbeat) renewLease(ctx context.Context, s *session.Session) error {
	var isRegistered, hasFutureTimes, hasDueTasks sql.NullBool
	err := h.newLeaseCall("_Heartbeat").With("ReaderCount", h.running.Load()).With("IsRegistered", sql.Out{Dest: &isRegistered}).
		With("HasFutureTimes", sql.Out{Dest: &hasFutureTimes}).With("HasDueTasks", sql.Out{Dest: &hasDueTasks}).Exec(ctx, s)
	if err == nil && !isRegistered.Bool {
		err = h.registerActivator(ctx, s)
	}
	if err != nil {
		return err
	}
	h.heartbeats.recordHeartbeat()
	if hasFutureTimes.Bool {
		h.log.Warn().Msg("the database's clock has been set back; restarting the waits that were computed before")
	}
	// A step of the clock that no activator saw may have left no other trace than delayed messages.
	if hasFutureTimes.Bool || !isRegistered.Bool {
		h.keeper.needsClockCorrection.Store(true)
	}
	h.keeper.tick(hasDueTasks.Bool)
	return nil
}

func (h *heartbeat) registerActivator(ctx context.Context, s *session.Session) error {
	var queues, goQueues strings.Builder
	for _, queue := range h.config.Queues {
		queues.WriteString(tsql.QuoteName(queue) + ",")
	}
	for _, handler := range h.handlers {
		goQueues.WriteString(tsql.QuoteName(handler.queue) + ",")
	}
	destinations := "," + strings.Join(slices.Collect(maps.Keys(h.relays)), ",") + ","
	return h.newLeaseCall("_RegisterActivator").With("Name", clip(h.config.Name, 128)).
		With("Queues", queues.String()).With("GoQueues", goQueues.String()).With("Destinations", destinations).Exec(ctx, s)
}

func (h *heartbeat) newLeaseCall(name string) *procedure.Call {
	return procedure.Named(name).With("ActivatorId", h.id).With("LeaseMs", h.config.Lease.Milliseconds()).With("IsDraining", h.draining.Load())
}

func (h *heartbeat) leave(ctx context.Context) {
	defer h.link.Release()
	if !h.link.Connected() && !h.ready.Load() {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	// If this fails, the lease expires instead.
	_ = h.link.Do(ctx, 0, func(ctx context.Context, s *session.Session) error {
		return procedure.Named("_RemoveActivator").With("ActivatorId", h.id).Exec(ctx, s)
	})
}

// clip makes text fit an nvarchar of twice the given length, on any engine.
func clip(text string, characters int) string {
	runes := []rune(strings.ReplaceAll(text, "\x00", ""))
	return string(runes[:min(len(runes), characters)])
}
