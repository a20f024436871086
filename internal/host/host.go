// Package host is the activator as a program: it serves one or more databases until it is told to stop.
package host

import (
	"context"
	"fmt"

	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"

	"github.com/tablebroker/tablebroker/activation"
	"github.com/tablebroker/tablebroker/internal/db"
	"github.com/tablebroker/tablebroker/internal/metrics"
	"github.com/tablebroker/tablebroker/internal/relay"
	"github.com/tablebroker/tablebroker/internal/schedule"
)

// Options is what the run and sandbox commands can set.
type Options struct {
	activation.Config
	Destinations relay.Destinations
	// Listener, if set, serves the dashboard, the metrics and the health checks.
	Listener *Listener
	// NoActivator leaves messages waiting.
	NoActivator bool
}

// Run serves each database until drain ends, and cancels running handlers when abort does.
// If one database cannot be served, it drains the others and returns the reason.
func Run(drain, abort context.Context, dsns []string, options Options) error {
	defer options.Destinations.Close()
	if options.Listener != nil {
		defer options.Listener.Close()
	}
	activators := make([]*activation.Activator, len(dsns))
	recorders := make([]*metrics.Recorder, len(dsns))
	for i, dsn := range dsns {
		if options.Listener != nil {
			recorders[i] = metrics.NewRecorder()
			options.OnBatch = recorders[i].Record
		}
		activator, err := activation.New(dsn, options.Config)
		if err != nil {
			return err
		}
		options.Destinations.Register(activator)
		activator.AddPeriodicTask(schedule.NewTask(options.Logger.With().Str("database", db.Describe(dsn)).Logger()))
		activators[i] = activator
	}

	group, ctx := errgroup.WithContext(drain)
	// The health checks go on answering while the activators drain.
	serving, stopServing := context.WithCancel(context.WithoutCancel(drain))
	defer stopServing()
	if options.Listener != nil {
		group.Go(func() error { return serveHTTP(serving, dsns, recorders, activators, options) })
	}
	group.Go(func() error {
		defer stopServing()
		if options.NoActivator {
			<-ctx.Done()
			return nil
		}
		return activate(ctx, abort, dsns, activators, options.Logger)
	})
	return group.Wait()
}

func activate(drain, abort context.Context, dsns []string, activators []*activation.Activator, log zerolog.Logger) error {
	group, ctx := errgroup.WithContext(drain)
	defer context.AfterFunc(drain, func() { log.Info().Msg("letting running handlers finish; interrupt again to cancel them") })()
	for i, activator := range activators {
		defer context.AfterFunc(abort, activator.Abort)()
		group.Go(func() error {
			if err := activator.Run(ctx); err != nil {
				return fmt.Errorf("%s: %w", db.Describe(dsns[i]), err)
			}
			return nil
		})
	}
	return group.Wait()
}
