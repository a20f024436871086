// Package schedule works out when cron expressions tick. The database decides what a tick does.
package schedule

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/golang-sql/civil"
	"github.com/rs/zerolog"

	"github.com/tablebroker/tablebroker/activation"
	"github.com/tablebroker/tablebroker/internal/procedure"
)

// reading is a row of broker._DueSchedules.
type reading struct {
	queueID, revision          int64
	name, expression, zoneName string
	settledUntil, now          time.Time
}

// NewTask returns the task that keeps a database's schedules. Any number of activators may run it.
func NewTask(log zerolog.Logger) activation.PeriodicTask {
	return func(ctx context.Context, conn *sql.Conn) error {
		var due []reading
		err := procedure.Named("_DueSchedules").Query(ctx, conn, func(rows *sql.Rows) error {
			var r reading
			err := rows.Scan(&r.queueID, &r.revision, &r.name, &r.expression, &r.zoneName, &r.settledUntil, &r.now)
			due = append(due, r)
			return err
		})
		if err != nil {
			return err
		}
		for _, r := range due {
			call := procedure.Named("_Tick").With("QueueId", r.queueID).With("Revision", r.revision)
			if latest, next, problem := r.ticks(); problem != nil {
				log.Warn().Err(problem).Str("schedule", r.name).Msg("the schedule cannot run")
				call.With("Problem", fmt.Sprintf("%s. Correct it with broker.DeclareSchedule.", problem))
			} else {
				call.WithIf(!latest.IsZero(), "TickAt", civil.DateTimeOf(latest)).With("NextTickAt", civil.DateTimeOf(next))
			}
			err = errors.Join(err, call.Exec(ctx, conn))
		}
		return err
	}
}

// ticks returns the latest tick that is owed, if any is, and the one to come.
func (r reading) ticks() (latest, next time.Time, err error) {
	calendar, err := parseCalendar(r.expression, r.zoneName)
	if err != nil {
		return latest, next, err
	}
	if next = calendar.next(r.now); next.IsZero() {
		return latest, next, fmt.Errorf("@Cron '%s' names a day that never comes", r.expression)
	}
	return calendar.latest(r.settledUntil, r.now), next, nil
}
