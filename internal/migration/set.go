// Package migration runs numbered T-SQL files through golang-migrate, with GO
// batches, a transaction for each file and errors that name the file and line.
package migration

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/golang-migrate/migrate/v4/database"
	"github.com/golang-migrate/migrate/v4/source"
)

// None is the version of a database to which no migration has been applied.
const None = database.NilVersion

// Step is an up migration.
type Step struct {
	Version int
	File
}

// Set is a directory of migrations. It is safe for concurrent use.
type Set struct {
	// Steps is in version order, and never empty.
	Steps []Step

	index *source.Migrations
	files map[string]File
}

// Load reads every .sql file in dir, so that a bad one is found before any runs.
func Load(files fs.FS, dir string) (*Set, error) {
	entries, err := fs.ReadDir(files, dir)
	if err != nil {
		return nil, fmt.Errorf("read the migrations: %w", err)
	}
	set := &Set{index: source.NewMigrations(), files: map[string]File{}}
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() || strings.HasPrefix(name, ".") || !strings.EqualFold(path.Ext(name), ".sql") {
			continue
		}
		if err := set.add(files, path.Join(dir, name)); err != nil {
			return nil, err
		}
	}
	if len(set.Steps) == 0 {
		return nil, errors.New("the directory has no migrations: name them like 0001_orders.up.sql")
	}
	slices.SortFunc(set.Steps, func(a, b Step) int { return cmp.Compare(a.Version, b.Version) })
	// golang-migrate builds its index on the first read, without a lock. Read it once here, so that goroutines can share the Set.
	set.index.First()
	return set, nil
}

func (s *Set) add(files fs.FS, name string) error {
	entry, err := source.Parse(strings.ToLower(path.Base(name)))
	if err != nil || int(entry.Version) < 0 {
		return fmt.Errorf("%s is not named like a migration, such as 0001_orders.up.sql or 0001_orders.down.sql", name)
	}
	entry.Raw = name
	if !s.index.Append(entry) {
		return fmt.Errorf("%s: another file is already the %s migration of version %d", name, entry.Direction, entry.Version)
	}
	file, err := ReadFile(files, name)
	if err != nil {
		return err
	}
	s.files[name] = file
	if entry.Direction == source.Up {
		s.Steps = append(s.Steps, Step{Version: int(entry.Version), File: file})
	}
	return nil
}

// Latest returns the highest version.
func (s *Set) Latest() int { return s.Steps[len(s.Steps)-1].Version }

func (s *Set) has(version int) bool {
	return version == None || slices.ContainsFunc(s.Steps, func(step Step) bool { return step.Version == version })
}

// sourceDriver shows a Set to golang-migrate. The body that it gives for a
// migration is the file's name, by which [databaseDriver] finds the parsed file.
type sourceDriver struct{ index *source.Migrations }

func (sourceDriver) Open(string) (source.Driver, error) { return nil, errors.ErrUnsupported }
func (sourceDriver) Close() error                       { return nil }
func (d sourceDriver) First() (uint, error)             { return found(d.index.First()) }
func (d sourceDriver) Prev(version uint) (uint, error)  { return found(d.index.Prev(version)) }
func (d sourceDriver) Next(version uint) (uint, error)  { return found(d.index.Next(version)) }

func (d sourceDriver) ReadUp(version uint) (io.ReadCloser, string, error) {
	entry, ok := d.index.Up(version)
	return body(entry, ok, source.Up, version)
}

func (d sourceDriver) ReadDown(version uint) (io.ReadCloser, string, error) {
	entry, ok := d.index.Down(version)
	return body(entry, ok, source.Down, version)
}

func found(version uint, ok bool) (uint, error) {
	if !ok {
		return 0, fs.ErrNotExist
	}
	return version, nil
}

// body does not answer fs.ErrNotExist, on which golang-migrate would change the version and run nothing.
func body(entry *source.Migration, ok bool, direction source.Direction, version uint) (io.ReadCloser, string, error) {
	if !ok {
		return nil, "", fmt.Errorf("version %d has no .%s.sql file: add one, even if it is empty", version, direction)
	}
	return io.NopCloser(strings.NewReader(entry.Raw)), entry.Identifier, nil
}
