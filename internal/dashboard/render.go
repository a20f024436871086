package dashboard

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/tablebroker/tablebroker/internal/inspect"
	"github.com/tablebroker/tablebroker/internal/sqlerror"
)

// pageLimit bounds the queries of one page.
const pageLimit = 30 * time.Second

// The broker's errors that are the request's fault.
const (
	invalidArgument = 51001
	unknownQueue    = 51002
)

var endpointStates = map[string]string{
	"SO": "Started", "CO": "Conversing", "DI": "Ended by the far side", "DO": "Ended by this side", "ER": "Error",
}

var layout = template.Must(template.New("layout.html").Funcs(template.FuncMap{
	"comma":         humanize.Comma,
	"plural":        inspect.Plural,
	"timestamp":     inspect.Timestamp,
	"relative":      relative,
	"link":          link,
	"lower":         strings.ToLower,
	"hex":           hex.Dump,
	"endpointState": func(code string) string { return endpointStates[code] },
}).ParseFS(files, "pages/layout.html", "pages/parts.html"))

func relative(at time.Time) string {
	if ahead := time.Until(at); ahead > time.Second {
		return "in " + inspect.Age(ahead)
	}
	return inspect.Age(time.Since(at)) + " ago"
}

func loadTemplate(name string) *template.Template {
	return template.Must(template.Must(layout.Clone()).ParseFS(files, "pages/"+name+".html"))
}

var failurePage = loadTemplate("failure")

// frame is what the layout shows around every page.
type frame struct {
	Page, Title string
	Database    string
	Others      []otherDatabase
	ReadOnly    bool
	Here        string // The page's address, for an action to come back to.
	Totals      inspect.QueueCounts
	CountedAt   time.Time
	IsCounting  bool
	Job         *jobStatus
}

type otherDatabase struct{ Name, PathPrefix string }

// view is what a template gets.
type view[T any] struct {
	frame
	Data T
}

// CountsAreOld reports whether the counts' age is worth showing.
func (f frame) CountsAreOld() bool {
	return !f.CountedAt.IsZero() && time.Since(f.CountedAt) > 5*time.Second
}

// IsLive reports whether the page refreshes itself. Lists that someone picks from hold still.
func (f frame) IsLive() bool {
	return f.IsCounting || (f.Job != nil && f.Job.IsRunning) || (f.Page != "errored" && f.Page != "message" && f.Page != "confirm")
}

func (s *site) frame(name, title string) frame {
	f := frame{Page: name, Title: title, Database: s.Database.Name, ReadOnly: s.ReadOnly}
	for _, other := range s.all {
		if other != s {
			f.Others = append(f.Others, otherDatabase{other.Database.Name, other.pathPrefix})
		}
	}
	return f
}

// page serves the template of the given name, filled with what read returns.
func page[T any](s *site, name, title string, read func(context.Context, *visit) (T, error)) http.Handler {
	content := loadTemplate(name)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), pageLimit)
		defer cancel()
		v := &visit{form: newForm(r.URL.Query()), began: time.Now()}
		shown := view[T]{frame: s.frame(name, title)}
		// The job comes first, so that a page which says it is over also shows its effect.
		shown.Job = s.jobs.find(v.Get("job"))
		shown.Here = (&url.URL{Path: "." + r.URL.Path, RawQuery: r.URL.RawQuery}).String()
		queues, countedAt, err := total(ctx, v, s.Totals.Health)
		shown.Totals, shown.CountedAt = sum(queues), countedAt
		if err = errors.Join(v.err, err); err == nil {
			shown.Data, err = read(ctx, v)
		}
		if err != nil {
			s.fail(w, err)
			return
		}
		shown.IsCounting = v.isCounting
		render(w, http.StatusOK, content, shown)
	})
}

func ignoringForm[T any](read func(context.Context) (T, error)) func(context.Context, *visit) (T, error) {
	return func(ctx context.Context, _ *visit) (T, error) { return read(ctx) }
}

func (s *site) fail(w http.ResponseWriter, err error) {
	status, title := http.StatusServiceUnavailable, "The database cannot be read"
	switch {
	case errors.Is(err, inspect.ErrNotFound), sqlerror.HasNumber(err, unknownQueue):
		status, title = http.StatusNotFound, "Not found"
	case errors.Is(err, errBadRequest), sqlerror.HasNumber(err, invalidArgument):
		status, title = http.StatusBadRequest, "That cannot be done"
	case errors.Is(err, errReadOnly):
		status, title = http.StatusForbidden, "Read-only"
	}
	render(w, status, failurePage, view[string]{s.frame("failure", title), err.Error()})
}

func render[T any](w http.ResponseWriter, status int, content *template.Template, v view[T]) {
	var html bytes.Buffer
	if err := content.Execute(&html, v); err != nil {
		http.Error(w, fmt.Sprint("The page cannot be drawn: ", err), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = html.WriteTo(w) // The reader has left.
}
