// Package dashboard serves the web pages that show a database's queues, and repair them.
package dashboard

import (
	"context"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"strings"

	"github.com/rs/zerolog"

	"github.com/tablebroker/tablebroker/internal/inspect"
	"github.com/tablebroker/tablebroker/internal/metrics"
)

//go:embed static pages
var files embed.FS

// Options applies to every database.
type Options struct {
	ReadOnly bool
	Logger   zerolog.Logger // Hears of each change.
}

// site is the pages of one database. Its links are relative, so it works under any path.
type site struct {
	metrics.Source
	Options
	pathPrefix string
	all        []*site
	jobs       *jobs
}

// New returns the dashboard. Repairs that are under way stop when ctx ends.
// With several databases, each has a path prefix of its own.
func New(ctx context.Context, sources []metrics.Source, options Options) http.Handler {
	sites := make([]*site, len(sources))
	for i, source := range sources {
		// A path prefix is derived from its database and not its index in the list, so an old tab cannot act on another.
		name := sha256.Sum256([]byte(source.Database.Name))
		sites[i] = &site{Source: source, Options: options, pathPrefix: fmt.Sprintf("%x", name[:6]), all: sites, jobs: newJobs(ctx)}
	}
	if len(sites) == 1 {
		return withSafeHeaders(sites[0].routes())
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { redirect(w, sites[0].pathPrefix+"/") })
	for _, s := range sites {
		mux.Handle("/"+s.pathPrefix+"/", http.StripPrefix("/"+s.pathPrefix, s.routes()))
	}
	return withSafeHeaders(mux)
}

func (s *site) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /static/{file}", http.FileServerFS(files))
	mux.Handle("GET /{$}", page(s, "overview", "Overview", s.overview))
	mux.Handle("GET /queue", page(s, "queue", "Queue", s.queue))
	mux.Handle("GET /errored", page(s, "errored", "Errored messages", s.errored))
	mux.Handle("GET /message", page(s, "message", "Message", s.message))
	mux.Handle("GET /held", page(s, "held", "Held keys", s.held))
	mux.Handle("GET /conversations", page(s, "conversations", "Conversations", s.conversations))
	mux.Handle("GET /schedules", page(s, "schedules", "Schedules", ignoringForm(s.Database.Schedules)))
	mux.Handle("GET /relays", page(s, "relays", "Relays", s.relays))
	mux.Handle("GET /activators", page(s, "activators", "Activators", ignoringForm(s.Database.Activators)))
	mux.Handle("GET /map", page(s, "map", "Map", s.topology))
	mux.Handle("POST /pause", s.action(s.pause))
	mux.Handle("POST /resume", s.action(s.resume))
	mux.Handle("POST /retry", s.action(s.resolve(inspect.Retry)))
	mux.Handle("POST /discard", s.action(s.resolve(inspect.Discard)))
	return mux
}

func withSafeHeaders(next http.Handler) http.Handler {
	policy := strings.Join([]string{"default-src 'none'", "style-src 'self'", "script-src 'self'", "img-src 'self'",
		"connect-src 'self'", "form-action 'self'", "base-uri 'none'", "frame-ancestors 'none'"}, "; ")
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

// redirect keeps the location relative, which http.Redirect does not.
func redirect(w http.ResponseWriter, location string) {
	w.Header().Set("Location", location)
	w.WriteHeader(http.StatusSeeOther)
}
