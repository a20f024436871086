package install

import (
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/tablebroker/tablebroker/internal/migration"
	"github.com/tablebroker/tablebroker/internal/tsql"
)

// loadTemplates returns the function broker._GetTemplate, which gives the text of each
// file in dir by its name, without the header comment. A release with no templates has no such function.
func loadTemplates(files fs.FS, dir string) ([]module, error) {
	names, err := fs.Glob(files, dir+"/*.sql")
	if err != nil || len(names) == 0 {
		return nil, err
	}
	var branches strings.Builder
	for _, name := range names {
		file, err := migration.ReadFile(files, name)
		if err != nil {
			return nil, err
		}
		if len(file.Batches) != 1 {
			return nil, fmt.Errorf("%s has %d batches, but a template must have one", name, len(file.Batches))
		}
		code := migration.Code(file.Batches[0])
		text := file.Batches[0].Text[code[0].Offset:code[len(code)-1].EndOffset()]
		fmt.Fprintf(&branches, "    IF @Name = %s RETURN %s;\n", tsql.QuoteString(strings.TrimSuffix(path.Base(name), ".sql")), tsql.QuoteString(text))
	}
	file, err := migration.ParseFile(dir+"/_GetTemplate.sql",
		"CREATE OR ALTER FUNCTION broker._GetTemplate (@Name nvarchar(128))\nRETURNS nvarchar(max)\nAS\nBEGIN\n"+branches.String()+"    RETURN NULL;\nEND;")
	if err != nil {
		return nil, err
	}
	function, err := parseModule(file)
	return []module{function}, err
}
