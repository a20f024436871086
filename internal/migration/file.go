package migration

import (
	"context"
	"database/sql"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/tablebroker/tablebroker/internal/sqlerror"
	"github.com/tablebroker/tablebroker/internal/tsql"
)

// noTransaction is the comment with which a file opts out of its transaction.
const noTransaction = "-- tablebroker:no-transaction"

// File is a T-SQL script, cut into batches.
type File struct {
	Name    string
	Batches []tsql.Batch

	ownsTransactions bool
}

// ReadFile reads a script as SSMS or any other editor saves it.
func ReadFile(files fs.FS, name string) (File, error) {
	content, err := fs.ReadFile(files, name)
	if err != nil {
		return File{}, err
	}
	text, err := tsql.Decode(content)
	if err != nil {
		return File{}, fmt.Errorf("%s: %w", name, err)
	}
	return ParseFile(name, text)
}

// ParseFile cuts text into batches. The name is for errors.
func ParseFile(name, text string) (File, error) {
	tokens, err := tsql.Lex(text)
	if err != nil {
		return File{}, fmt.Errorf("%s: %w", name, err)
	}
	file := File{Name: name}
	for _, token := range tokens {
		if token.Kind == tsql.Command {
			return File{}, fmt.Errorf("%s: line %d: %s is a SQLCMD command, which only sqlcmd and SSMS can run",
				name, token.Line, strings.Fields(token.Text)[0])
		}
		if token.Kind == tsql.Comment && strings.EqualFold(strings.TrimSpace(token.Text), noTransaction) {
			file.ownsTransactions = true
		}
	}
	if file.Batches, err = tsql.Split(text); err != nil {
		return File{}, fmt.Errorf("%s: %w", name, err)
	}
	return file, nil
}

// Run sends the file's batches in order and stops at the first error.
func (f File) Run(ctx context.Context, conn *sql.Conn) error {
	for _, batch := range f.Batches {
		if err := f.runBatch(ctx, conn, batch); err != nil {
			return err
		}
	}
	return nil
}

func (f File) runBatch(ctx context.Context, conn *sql.Conn, batch tsql.Batch) error {
	for range batch.Repeat {
		if _, err := conn.ExecContext(ctx, batch.Text); err != nil {
			return f.locate(batch, err)
		}
	}
	return nil
}

// locate names the file and line of an error from the server.
func (f File) locate(batch tsql.Batch, err error) error {
	cause, ok := sqlerror.Cause(err)
	if !ok {
		return fmt.Errorf("%s: %w", f.Name, err)
	}
	location := fmt.Sprintf("the batch at line %d", batch.Line)
	if cause.Line > 0 && countsFromBatch(cause, Code(batch)) {
		location = fmt.Sprintf("line %d", batch.Line+cause.Line-1)
	}
	return fmt.Errorf("%s: %s: %w", f.Name, location, sqlerror.Explain(err))
}

var moduleWords = tsql.Words("OR PROC PROCEDURE VIEW FUNCTION TRIGGER")

// countsFromBatch is false if the error's line may be in a procedure or in dynamic SQL
// that the batch ran. Babelfish does not name the procedure.
func countsFromBatch(cause sqlerror.ServerError, code []tsql.Token) bool {
	if len(code) > 1 && (code[0].Is("CREATE") || code[0].Is("ALTER")) && moduleWords[strings.ToUpper(code[1].Text)] {
		return true
	}
	return cause.Procedure == "" && !slices.ContainsFunc(code, func(token tsql.Token) bool { return token.Is("EXEC") || token.Is("EXECUTE") })
}

// Code returns a batch's tokens without white space and comments.
func Code(batch tsql.Batch) []tsql.Token {
	// A batch was cut from tokens, so it lexes.
	tokens, _ := tsql.Lex(batch.Text)
	return tsql.Code(tokens)
}
