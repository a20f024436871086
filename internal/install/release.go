// Package install creates, upgrades and removes the broker schema, over a
// connection or as a script that does the same.
package install

import (
	"io/fs"
	"sync"

	"github.com/tablebroker/tablebroker/internal/migration"
	brokersql "github.com/tablebroker/tablebroker/sql"
)

// Release is one version of the broker's T-SQL.
type Release struct {
	tables  *migration.Set
	modules []module
}

var current = sync.OnceValues(func() (*Release, error) { return Load(brokersql.Files) })

// Current returns the release that is built in.
func Current() (*Release, error) { return current() }

// Load reads a release from files that are laid out like [brokersql.Files].
func Load(files fs.FS) (*Release, error) {
	tables, err := migration.Load(files, "queues")
	if err != nil {
		return nil, err
	}
	templates, err := loadTemplates(files, "templates")
	if err != nil {
		return nil, err
	}
	modules, err := loadModules(files, "procedures", templates...)
	if err != nil {
		return nil, err
	}
	return &Release{tables: tables, modules: modules}, nil
}
