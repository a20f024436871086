package dashboard

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/tablebroker/tablebroker/internal/inspect"
)

const formLimit = 64 << 10

var (
	errReadOnly = errors.New("this dashboard was started with --http-read-only, and changes nothing")
	confirmPage = loadTemplate("confirm")
	ownPage     = regexp.MustCompile(`^\./[a-z]*$`)
)

// plan is what a request asks for: a change, or first a question.
type plan struct {
	change   change
	question *question
}

// question asks whether an action should really take a selection.
type question struct {
	inspect.ErroredAction
	inspect.Selection
	Back string
}

// action starts the change that a form asks for, and goes back to the page that had the form.
func (s *site) action(prepare func(context.Context, *form) (plan, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.ReadOnly {
			s.fail(w, errReadOnly)
			return
		}
		r.Body = http.MaxBytesReader(w, r.Body, formLimit)
		if err := r.ParseForm(); err != nil {
			s.fail(w, fmt.Errorf("%w: %w", errBadRequest, err))
			return
		}
		fields := newForm(r.PostForm)
		planned, err := plan{}, fields.err
		if err == nil {
			planned, err = prepare(r.Context(), fields)
		}
		back := wayBack(fields.Get("back"))
		switch {
		case err != nil:
			s.fail(w, err)
		case planned.question != nil:
			planned.question.Back = back.String()
			render(w, http.StatusOK, confirmPage, view[question]{s.frame("confirm", "Confirm"), *planned.question})
		default:
			s.Logger.Info().Str("database", s.Database.Name).Str("client", r.RemoteAddr).Str("change", planned.change.doing).Msg("the dashboard is making a change")
			id := s.jobs.start(planned.change, s.Totals.Expire)
			redirect(w, newForm(back.Query()).with(back.Path, "job", id))
		}
	})
}

// wayBack accepts only the address of one of our pages.
func wayBack(address string) *url.URL {
	path, query, _ := strings.Cut(address, "?")
	if !ownPage.MatchString(path) {
		return &url.URL{Path: "./"}
	}
	return &url.URL{Path: path, RawQuery: query}
}

func (s *site) pause(_ context.Context, f *form) (plan, error) {
	queue := f.Get("queue")
	return plan{change: change{doing: "Pausing " + queue, run: func(ctx context.Context, _ func(int64)) (string, error) {
		return "Paused " + queue + ". Sends go on, and running handlers finish.", s.Database.Pause(ctx, queue, "Paused from the dashboard.")
	}}}, nil
}

func (s *site) resume(_ context.Context, f *form) (plan, error) {
	queue := f.Get("queue")
	return plan{change: change{doing: "Resuming " + queue, run: func(ctx context.Context, _ func(int64)) (string, error) {
		return "Resumed " + queue + ".", s.Database.Resume(ctx, queue)
	}}}, nil
}

// resolve asks before any discard, and before retrying messages that were not picked one by one.
func (s *site) resolve(action inspect.ErroredAction) func(context.Context, *form) (plan, error) {
	return func(ctx context.Context, f *form) (plan, error) {
		selection, err := s.selection(ctx, f)
		if err != nil {
			return plan{}, err
		}
		if !f.Has("confirmed") && (action == inspect.Discard || len(selection.IDs) == 0) {
			return plan{question: &question{ErroredAction: action, Selection: selection}}, nil
		}
		return plan{change: change{
			doing: action.Doing + " " + inspect.Plural(selection.Count, "message"),
			total: selection.Count,
			run: func(ctx context.Context, progress func(int64)) (string, error) {
				done, err := s.Database.Resolve(ctx, action, selection, progress)
				return action.Done + " " + inspect.Plural(done, "message") + ".", err
			},
		}}, nil
	}
}

func (s *site) selection(ctx context.Context, f *form) (inspect.Selection, error) {
	agreed := inspect.Selection{Filter: f.filter(), Count: f.id("count")}
	f.read("before", "a time", &agreed.ErroredBefore)
	ids, err := inspect.ParseIDs(f.Values["id"])
	switch {
	case errors.Join(f.err, err) != nil:
		return agreed, fmt.Errorf("%w: %w", errBadRequest, errors.Join(f.err, err))
	case len(ids) == 0 && !f.Has("matching"):
		return agreed, fmt.Errorf("%w: no message is selected", errBadRequest)
	case len(ids) == 0 && !agreed.ErroredBefore.IsZero():
		return agreed, nil
	}
	return s.Database.Select(ctx, ids, agreed.Filter)
}
