package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/tablebroker/tablebroker/internal/bench"
)

const (
	workerCount = 200
	connections = 16
	insertRow   = "INSERT INTO sink (body) VALUES ($1)"
)

// peer is River, in a schema of its own.
type peer struct {
	pool   *pgxpool.Pool
	schema string
}

func openPeer(ctx context.Context, url string) (*peer, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	p := &peer{schema: "river_" + strings.ToLower(rand.Text()[:6])}
	config.MaxConns = connections
	config.ConnConfig.RuntimeParams["search_path"] = p.schema
	if p.pool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return nil, err
	}
	if _, err := p.pool.Exec(ctx, "CREATE SCHEMA "+p.schema+"; CREATE TABLE sink (body text)"); err != nil {
		p.pool.Close()
		return nil, err
	}
	migrator, err := rivermigrate.New(riverpgxv5.New(p.pool), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err == nil {
		_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	if err != nil {
		return nil, errors.Join(err, p.close(ctx))
	}
	return p, nil
}

func (p *peer) close(ctx context.Context) error {
	defer p.pool.Close()
	_, err := p.pool.Exec(ctx, "DROP SCHEMA "+p.schema+" CASCADE")
	return err
}

type rowArgs struct {
	Body string `json:"body"`
}

func (rowArgs) Kind() string { return "row" }

func (p *peer) work(inTransaction bool) river.Worker[rowArgs] {
	return river.WorkFunc(func(ctx context.Context, job *river.Job[rowArgs]) error {
		if !inTransaction {
			_, err := p.pool.Exec(ctx, insertRow, job.Args.Body)
			return err
		}
		return pgx.BeginFunc(ctx, p.pool, func(tx pgx.Tx) error {
			if _, err := tx.Exec(ctx, insertRow, job.Args.Body); err != nil {
				return err
			}
			_, err := river.JobCompleteTx[*riverpgxv5.Driver](ctx, tx, job)
			return err
		})
	})
}

// drain fills the queue, and times it from the client's start until the last job is complete.
func (p *peer) drain(inTransaction bool, jobs int) func(context.Context, *bench.Harness) (float64, error) {
	return func(ctx context.Context, harness *bench.Harness) (rate float64, err error) {
		count := harness.Size(jobs)
		workers := river.NewWorkers()
		river.AddWorker(workers, p.work(inTransaction))
		client, err := river.NewClient(riverpgxv5.New(p.pool), &river.Config{
			Queues:  map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: workerCount}},
			Workers: workers, FetchCooldown: time.Millisecond, FetchPollInterval: 10 * time.Millisecond, Logger: slog.New(slog.DiscardHandler),
		})
		if err != nil {
			return 0, err
		}
		if err := p.fill(ctx, client, count); err != nil {
			return 0, err
		}
		completed, unsubscribe := client.SubscribeConfig(&river.SubscribeConfig{ChanSize: count, Kinds: []river.EventKind{river.EventKindJobCompleted}})
		defer unsubscribe()
		if err := client.Start(ctx); err != nil {
			return 0, err
		}
		defer func() { err = errors.Join(err, client.Stop(context.WithoutCancel(ctx))) }()

		rate, err = bench.Rate(count, func() error {
			select {
			case <-completed:
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
		if err != nil {
			return 0, err
		}
		var rows int
		if err := p.pool.QueryRow(ctx, "SELECT count(*) FROM sink").Scan(&rows); err != nil || rows >= count {
			return rate, err
		}
		return 0, fmt.Errorf("the handler wrote %d rows for %d jobs", rows, count)
	}
}

func (p *peer) fill(ctx context.Context, client *river.Client[pgx.Tx], count int) error {
	if _, err := p.pool.Exec(ctx, "TRUNCATE sink, river_job CASCADE"); err != nil {
		return err
	}
	jobs := make([]river.InsertManyParams, count)
	for i := range jobs {
		jobs[i].Args = rowArgs{bench.Body}
	}
	if _, err := client.InsertManyFast(ctx, jobs); err != nil {
		return err
	}
	_, err := p.pool.Exec(ctx, "ANALYZE river_job")
	return err
}
