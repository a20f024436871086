package port

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/tablebroker/tablebroker/internal/tsql"
)

// ErrBlocked means that a script holds something that cannot be translated.
var ErrBlocked = errors.New("some statements could not be translated")

// portedFile is a translated file.
type portedFile struct {
	Result
	form encoding.Encoding // How the original was saved.
}

var markedForms = map[string]encoding.Encoding{
	"\xef\xbb\xbf": unicode.UTF8BOM,
	"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
	"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
}

// translateFile writes the findings to report, under the file's name.
func translateFile(name string, content []byte, report io.Writer) (portedFile, error) {
	file := portedFile{form: unicode.UTF8}
	for mark, form := range markedForms {
		if bytes.HasPrefix(content, []byte(mark)) {
			file.form = form
		}
	}
	text, err := tsql.Decode(content)
	if err == nil {
		file.Result, err = Translate(text)
	}
	if err != nil {
		return file, fmt.Errorf("%s: %w", name, err)
	}
	_, err = io.WriteString(report, file.Report(name))
	return file, err
}

// Job ports a file, or every .sql file under a directory.
type Job struct {
	Source string
	// OutputDirectory gets the translations, under the same names and in the same encodings.
	OutputDirectory string
	// Output gets the translation of a single file as UTF-8, if there is no OutputDirectory. It may be nil.
	Output io.Writer
	Report io.Writer
}

// Run goes on after a file that fails. Its error matches [ErrBlocked] if anything was left untranslated.
func (j Job) Run() error {
	files, err := j.sources()
	if err != nil {
		return err
	}
	var failures []error
	changes, blocked := 0, 0
	for _, source := range files {
		file, err := j.port(source)
		failures = append(failures, err)
		changes += file.Changes
		if file.Blocked() {
			blocked++
		}
	}
	if blocked > 0 {
		failures = append(failures, fmt.Errorf("%w in %d of %d files", ErrBlocked, blocked, len(files)))
	}
	if j.Output == nil {
		_, err = fmt.Fprintf(j.Report, "Files: %d. Statements and names translated: %d.\n", len(files), changes)
	}
	return errors.Join(append(failures, err)...)
}

// source is a file's path, and its name in the directory of translations.
type source struct{ path, name string }

func (j Job) sources() ([]source, error) {
	info, err := os.Stat(j.Source)
	switch {
	case err != nil:
		return nil, err
	case !info.IsDir():
		return []source{{j.Source, filepath.Base(j.Source)}}, nil
	case j.Output != nil:
		return nil, fmt.Errorf("%s is a directory: give --out DIR for the translations, or --check", j.Source)
	}
	var files []source
	err = fs.WalkDir(os.DirFS(j.Source), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(j.Source, name)
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && sameFile(path, j.OutputDirectory):
			return fs.SkipDir
		case !entry.IsDir() && isScript(name):
			files = append(files, source{path, name})
		}
		return nil
	})
	if err == nil && files == nil {
		err = fmt.Errorf("%s has no .sql files", j.Source)
	}
	return files, err
}

func isScript(name string) bool { return strings.EqualFold(filepath.Ext(name), ".sql") }

func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

func (j Job) port(from source) (portedFile, error) {
	target := filepath.Join(j.OutputDirectory, from.name)
	if j.OutputDirectory != "" && sameFile(from.path, target) {
		return portedFile{}, fmt.Errorf("%s would be overwritten by its translation: choose another directory for --out", from.path)
	}
	content, err := os.ReadFile(from.path)
	if err != nil {
		return portedFile{}, err
	}
	file, err := translateFile(from.path, content, j.Report)
	switch {
	case err != nil:
	case j.OutputDirectory != "":
		err = file.save(target)
	case j.Output != nil:
		err = file.print(j.Output)
	}
	return file, err
}

func (f portedFile) save(path string) error {
	content, err := f.form.NewEncoder().Bytes([]byte(f.Text))
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o750)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o644) //nolint:gosec // A script is source code, not a secret.
}

// print keeps a byte order mark, without which Windows tools misread what is not ASCII.
func (f portedFile) print(output io.Writer) error {
	if f.form != unicode.UTF8 {
		f.Text = "\uFEFF" + f.Text
	}
	_, err := io.WriteString(output, f.Text)
	return err
}
