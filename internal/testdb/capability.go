package testdb

import (
	"slices"
	"testing"

	"github.com/tablebroker/tablebroker/internal/dbinfo"
)

// Capability is something that a test needs and not every engine has.
type Capability struct {
	name    string
	engines []dbinfo.Engine
}

func capability(name string, engines ...dbinfo.Engine) Capability { return Capability{name, engines} }

// The capabilities, each with the engines that have it.
var (
	TableHints          = capability("table hints that lock and skip rows", dbinfo.SQLServer, dbinfo.Sandbox)
	DocumentedSemantics = capability("the results and error numbers that Microsoft documents", dbinfo.SQLServer, dbinfo.Sandbox)
	SchemaCollections   = capability("XML schema collections", dbinfo.SQLServer)
	Permissions         = capability("logins, users and permission checks", dbinfo.SQLServer, dbinfo.Babelfish)
	OwnershipChaining   = capability("ownership chaining", dbinfo.SQLServer)
	Synonyms            = capability("synonyms, and ALTER of triggers and views", dbinfo.SQLServer, dbinfo.Sandbox)
)

// Engine returns the kind of server that the tests run on.
func Engine(t testing.TB) dbinfo.Engine {
	t.Helper()
	if externalDSN() == "" {
		return dbinfo.Sandbox
	}
	return serverFor(t).engine
}

// Has reports whether the engine has the capability.
func Has(t testing.TB, needed Capability) bool {
	t.Helper()
	return slices.Contains(needed.engines, Engine(t))
}

// Require skips the test on an engine that lacks the capability.
func Require(t testing.TB, needed Capability) {
	t.Helper()
	if !Has(t, needed) {
		t.Skipf("%s lacks: %s", Engine(t), needed.name)
	}
}
