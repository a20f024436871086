package engine

import (
	"strings"

	"github.com/tablebroker/tablebroker/internal/sandbox/catalog"
	"github.com/tablebroker/tablebroker/internal/sandbox/metadata"
	"github.com/tablebroker/tablebroker/internal/sandbox/plan"
	"github.com/tablebroker/tablebroker/internal/sandbox/store"
	"github.com/tablebroker/tablebroker/internal/sandbox/syntax"
)

// Database is the current database. This file makes a session a [plan.Host].
func (s *Session) Database() *catalog.Database { return s.database }

// Databases lists the server's databases.
func (s *Session) Databases() []*catalog.Database { return s.server.sortedDatabases() }

// Store is the server's store.
func (s *Session) Store() *store.Store { return s.server.store }

// Tx is the session's transaction.
func (s *Session) Tx() *store.Tx { return s.tx }

// Settings are the session's SET options.
func (s *Session) Settings() *plan.Settings { return &s.settings.Settings }

// Find looks in the current database. It is blocked while another transaction is changing the object.
func (s *Session) Find(key catalog.Key) (*catalog.Object, error) {
	return s.database.Find(key), s.tx.Check(store.Named(s.database.ID, string(key)), store.Shared)
}

// Temporary finds the innermost temporary table of that name, or returns nil.
func (s *Session) Temporary(name string) *catalog.Object {
	return s.temporaryScope(name).temporaries[strings.ToLower(name)]
}

func (s *Session) temporaryScope(name string) *scope {
	for f := s.request.frame; f != nil; f = f.caller {
		if f.temporaries[strings.ToLower(name)] != nil {
			return &f.scope
		}
	}
	return &s.global
}

// Function finds a built-in function that reads the session or the catalog.
func (s *Session) Function(name string) (metadata.Function, bool) {
	if function, found := sessionFunctions[strings.ToUpper(name)]; found {
		return function, true
	}
	return metadata.LookupFunction(name)
}

// View finds a built-in view.
func (s *Session) View(name syntax.Name) (metadata.View, bool) {
	if view, found := resourceViews[strings.ToLower(name.Database+"."+name.Schema+"."+name.Object)]; found {
		return view, true
	}
	if view, found := sessionViews[strings.ToLower(name.Schema+"."+name.Object)]; found {
		return view, true
	}
	return metadata.LookupView(name.Schema, name.Object)
}
