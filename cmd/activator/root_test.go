package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/db"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

func TestEveryCommandHasAnExample(t *testing.T) {
	t.Parallel()
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		require.NotEmpty(t, cmd.Short, cmd.CommandPath())
		require.Contains(t, cmd.Example, cmd.CommandPath())
		for _, child := range cmd.Commands() {
			visit(child)
		}
	}
	visit(newRootCommand(&app{}))
}

func TestMistakesInTheCommandLineExitWithTwo(t *testing.T) {
	t.Parallel()
	for expected, args := range map[string][]string{
		`unknown command "instal"`: {"instal"},
		`unknown command "upp"`:    {"migrate", "upp"},
		"unknown flag":             {"install", "--forced"},
		"no database is given":     {"install"},
		"choose one":               {"install", "--dsn", "a", "--dsn-file", "b"},
		"works on one database":    {"uninstall", "--dsn", "a", "--dsn", "b"},
		"--log-level must be":      {"script", "--log-level", "loud"},
		"--log-format must be":     {"script", "--log-format", "xml"},
		"no schema version 9999":   {"script", "--upgrade-from", "9999"},
		"none of the others":       {"script", "--upgrade-from", "1", "--uninstall"},
		"expected a whole number":  {"migrate", "down", "some"},
	} {
		outcome := testdb.Activator(t, args...)
		require.Equal(t, exitUsage, outcome.Code, args)
		require.Contains(t, outcome.Stderr, expected)
		require.Contains(t, outcome.Stderr, "--help")
		require.Empty(t, outcome.Stdout)
	}
}

func TestVersionAndCompletion(t *testing.T) {
	t.Parallel()
	require.Regexp(t, `^activator version \S+ \(schema version [1-9]\d*\)\n$`, testdb.Activator(t, "--version").Stdout)
	require.Contains(t, testdb.Activator(t, "completion", "bash").Stdout, "__start_activator")
}

func TestConnectionComesFromFlagFileOrEnvironment(t *testing.T) {
	t.Parallel()
	d := testdb.Empty(t)
	file := filepath.Join(t.TempDir(), "dsn.txt")
	require.NoError(t, os.WriteFile(file, []byte("\uFEFF# The shop\r\n\r\n"+d.DSN+"\r\n"), 0o600))
	for _, way := range []struct{ environment, flag string }{
		{"BROKER_DSN=" + d.DSN, "--log-level=info"},
		{"BROKER_DSN_FILE=" + file, "--log-level=info"},
		{"BROKER_DSN=overridden", "--dsn-file=" + file},
		{"BROKER_DSN_FILE=overridden", "--dsn=" + d.DSN},
	} {
		cmd := exec.Command(testdb.Binary(t), "migrate", "version", way.flag)
		cmd.Env = []string{way.environment}
		require.Equal(t, testdb.Outcome{Stdout: "version none\n"}, testdb.Start(t, cmd).Wait())
	}
}

func TestWrongPasswordIsReportedWithoutIt(t *testing.T) {
	t.Parallel()
	dsn, err := db.WithOptions(testdb.Empty(t).DSN, map[string]string{"password": "hunter2"})
	require.NoError(t, err)

	outcome := testdb.Activator(t, "install", "--dsn", dsn)

	require.Equal(t, exitFailure, outcome.Code)
	require.Contains(t, outcome.Stderr, db.Describe(dsn))
	require.NotContains(t, outcome.Stderr, "hunter2")
}
