// Package brokersql holds the broker's T-SQL.
package brokersql

import (
	"embed"
	"io/fs"
	"strconv"
	"strings"
)

// Files has the table migrations in queues/, one procedure, view or function per
// file under procedures/, and the text of generated procedures in templates/.
//
//go:embed all:queues all:procedures all:templates
var Files embed.FS

// SchemaVersion returns the number of the last table migration. A database
// that this build installed has it in the version column of broker._SchemaVersion.
func SchemaVersion() int {
	// The only error that Glob returns is for a malformed pattern.
	names, _ := fs.Glob(Files, "queues/*.up.sql")
	latest := 0
	for _, name := range names {
		digits, _, _ := strings.Cut(strings.TrimPrefix(name, "queues/"), "_")
		if version, err := strconv.Atoi(digits); err == nil {
			latest = max(latest, version)
		}
	}
	return latest
}
