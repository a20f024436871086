package install

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/tablebroker/tablebroker/internal/dbinfo"
	"github.com/tablebroker/tablebroker/internal/migration"
	"github.com/tablebroker/tablebroker/internal/tsql"
)

// mark goes into each definition, so that a module which we no longer ship can
// be told from one that was generated, or that a user put in our schema.
const mark = "/* Installed by Tablebroker */"

// objectTypes gives the values of sys.objects.type for each kind of module.
// Functions count as one kind, because Babelfish lists them all as FN.
var objectTypes = map[string]string{"PROCEDURE": "'P'", "VIEW": "'V'", "FUNCTION": "'FN', 'IF', 'TF'"}

// module is a procedure, view or function. Its definition is header, a verb such as CREATE, and body.
type module struct {
	file         string
	name         string
	kind         string // A key of objectTypes.
	header, body string
	mentions     []string // The names in our schema that its code uses, in lower case.
	// babelfish replaces the module on that engine. It comes from the file X.babelfish.sql beside X.sql.
	babelfish *module
}

const babelfishSuffix = ".babelfish.sql"

// forEngine returns the variant of the module that the engine gets.
func (m module) forEngine(engine dbinfo.Engine) module {
	if engine == dbinfo.Babelfish && m.babelfish != nil {
		return *m.babelfish
	}
	return m
}

func (m module) key() string       { return strings.ToLower(m.name) }
func (m module) isProcedure() bool { return m.kind == "PROCEDURE" }

// definition returns the module's statement, starting with verb.
func (m module) definition(verb string) migration.File {
	return migration.File{Name: m.file, Batches: []tsql.Batch{{Text: m.header + verb + m.body, Line: 1, Repeat: 1}}}
}

// matches compares only from the mark on, because engines rewrite what comes before.
// Babelfish drops a last semicolon, and a script may have been saved with CRLF.
func (m module) matches(installed string) bool {
	essence := func(definition string) string {
		_, rest, _ := strings.Cut(definition, mark)
		return strings.TrimRight(strings.ReplaceAll(rest, "\r\n", "\n"), "; \n")
	}
	return essence(installed) == essence(m.body) || essence(installed) == essence(m.forEngine(dbinfo.Babelfish).body)
}

// loadModules returns the modules under dir and the generated ones, each after the views and functions that it uses.
func loadModules(files fs.FS, dir string, generated ...module) ([]module, error) {
	var modules []module
	err := fs.WalkDir(files, dir, func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".sql" {
			return err
		}
		if base, isVariant := strings.CutSuffix(name, babelfishSuffix); isVariant {
			_, err := fs.Stat(files, base+".sql")
			return err
		}
		parsed, err := readModuleVariants(files, name)
		modules = append(modules, parsed)
		return err
	})
	if err != nil {
		return nil, err
	}
	return inDependencyOrder(append(modules, generated...))
}

func readModuleVariants(files fs.FS, name string) (module, error) {
	parsed, err := readModule(files, name)
	if err != nil {
		return module{}, err
	}
	variant, err := readModule(files, strings.TrimSuffix(name, ".sql")+babelfishSuffix)
	if errors.Is(err, fs.ErrNotExist) {
		return parsed, nil
	}
	parsed.babelfish, parsed.mentions = &variant, append(parsed.mentions, variant.mentions...)
	return parsed, err
}

func readModule(files fs.FS, name string) (module, error) {
	file, err := migration.ReadFile(files, name)
	if err != nil {
		return module{}, err
	}
	return parseModule(file)
}

func parseModule(file migration.File) (module, error) {
	name, _, _ := strings.Cut(path.Base(file.Name), ".")
	malformed := fmt.Errorf("%s must be one batch that starts CREATE OR ALTER PROCEDURE, VIEW or FUNCTION broker.%s", file.Name, name)
	if len(file.Batches) != 1 {
		return module{}, malformed
	}
	text, code := file.Batches[0].Text, migration.Code(file.Batches[0])
	const kindAt, nameAt = 3, 6
	if len(code) <= nameAt || !code[0].Is("CREATE") || !code[1].Is("OR") || !code[2].Is("ALTER") || nameInSchema(code[kindAt+1:]) != name {
		return module{}, malformed
	}
	parsed := module{
		file:   file.Name,
		name:   name,
		kind:   strings.ToUpper(code[kindAt].Text),
		header: text[:code[0].Offset],
		body:   " " + text[code[kindAt].Offset:code[nameAt].EndOffset()] + " " + mark + text[code[nameAt].EndOffset():code[len(code)-1].EndOffset()],
	}
	if objectTypes[parsed.kind] == "" {
		return module{}, malformed
	}
	for i := nameAt; i < len(code); i++ {
		if mention := nameInSchema(code[i:]); mention != "" {
			parsed.mentions = append(parsed.mentions, strings.ToLower(mention))
		}
	}
	return parsed, nil
}

// nameInSchema returns Name if code starts with broker.Name.
func nameInSchema(code []tsql.Token) string {
	if len(code) < 3 || !code[0].IsName() || code[0].Value() != "broker" || !code[1].Is(".") {
		return ""
	}
	return code[2].Value()
}

// inDependencyOrder also puts a procedure after those that it calls, which
// spares a warning from SQL Server. Only procedures may form a circle.
func inDependencyOrder(modules []module) ([]module, error) {
	byKey := map[string]module{}
	for _, m := range modules {
		if other, taken := byKey[m.key()]; taken {
			return nil, fmt.Errorf("%s and %s define the same name", other.file, m.file)
		}
		byKey[m.key()] = m
	}
	var ordered []module
	finished := map[string]bool{}
	var visit func(m module) error
	visit = func(m module) error {
		if done, started := finished[m.key()]; started {
			if done || m.isProcedure() {
				return nil
			}
			return fmt.Errorf("%s depends on itself through another view or function", m.file)
		}
		finished[m.key()] = false
		for _, mention := range m.mentions {
			if used, ok := byKey[mention]; ok && mention != m.key() {
				if err := visit(used); err != nil {
					return err
				}
			}
		}
		finished[m.key()] = true
		ordered = append(ordered, m)
		return nil
	}
	for _, m := range modules {
		if err := visit(m); err != nil {
			return nil, err
		}
	}
	return ordered, nil
}
