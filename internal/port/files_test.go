package port_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/tablebroker/tablebroker/internal/port"
)

func TestADirectoryKeepsItsNamesAndEncodings(t *testing.T) {
	utf16 := func(text string) string {
		saved, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		require.NoError(t, err)
		return saved
	}
	native := t.TempDir()
	ported := filepath.Join(native, "ported")
	require.NoError(t, os.Mkdir(filepath.Join(native, "sub"), 0o750))
	for name, content := range map[string]string{
		"bad.sql": "PRINT '\xf6'", "route.sql": "DROP ROUTE r", "sub/Größe.SQL": utf16("-- ß\r\nDROP MESSAGE TYPE ß"), "notes.txt": "DROP ROUTE r",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(native, name), []byte(content), 0o600))
	}
	for range 2 { // The second run must not port the first one's output.
		var report strings.Builder
		err := port.Job{Source: native, OutputDirectory: ported, Report: &report}.Run()
		require.ErrorIs(t, err, port.ErrBlocked)
		require.ErrorContains(t, err, "bad.sql: line 1 is not valid text")
		require.Contains(t, report.String(), "route.sql:1: error:")
		require.Contains(t, report.String(), "Files: 3.")
	}
	got, err := os.ReadFile(filepath.Join(ported, "sub", "Größe.SQL"))
	require.NoError(t, err)
	require.Equal(t, utf16("-- ß\r\nEXEC broker.DropMessageType @Name = N'ß'"), string(got))
}

func TestTheOriginalIsNeverOverwritten(t *testing.T) {
	directory := t.TempDir()
	path := filepath.Join(directory, "a.sql")
	require.NoError(t, os.WriteFile(path, []byte("DROP QUEUE q"), 0o600))
	require.ErrorContains(t, port.Job{Source: path, OutputDirectory: directory, Report: io.Discard}.Run(), "would be overwritten")
	got, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, "DROP QUEUE q", string(got))
}
