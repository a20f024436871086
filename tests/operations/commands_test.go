package operations_test

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/console"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

func decode[T any](t *testing.T, text string) (report T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &report), text)
	return report
}

func TestReports(t *testing.T) {
	t.Parallel()
	d := withShop(t)
	run := func(code int, args ...string) string {
		t.Helper()
		outcome := testdb.Activator(t, append([]string{"--dsn", d.DSN}, args...)...)
		require.Equal(t, code, outcome.Code, "%v: %s", args, outcome.Stderr)
		if code == 1 || code == 2 {
			return outcome.Stderr
		}
		return outcome.Stdout
	}
	declare(d, "Orders")
	assert.Contains(t, run(0, "doctor"), "nothing is wrong")
	stop := d.Activate()
	long := strings.Repeat("я", 40000)
	ids := fail(d, "Orders", awkward, long, "other", "other too")
	stop()

	assert.Regexp(t, `Orders +OK +0 +- +0/1 +4 +0`, run(0, "status"))
	assert.EqualValues(t, 4, decode[console.Status](t, run(3, "status", "--check", "--json")).Queues[0].Errored)
	assert.Equal(t, "WARNING", decode[console.Diagnosis](t, run(0, "doctor", "--json")).Findings[0].Severity)

	assert.Contains(t, run(0, "errored", "list", "--limit", "1"), fmt.Sprint("--before ", ids[3]))
	assert.Len(t, decode[console.ErroredList](t, run(0, "errored", "list", "--json", "--queue", "Orders", "--search", "o'brien")).Messages, 1)
	for _, text := range []string{run(0, "errored", "list"), run(0, "errored", "show", fmt.Sprint(ids[0]))} {
		assert.Contains(t, text, `"Жук" \x1b[2J`)
		assert.NotContains(t, text, "\x1b")
	}
	assert.Equal(t, long, *decode[console.Message](t, run(0, "errored", "show", "--json", fmt.Sprint(ids[1]))).Body)

	for _, args := range [][]string{{}, {"x"}, {"1", "--all"}, {"--all", "--queue", "Orders"}, {"--queue", "", "--error-number", "50001"}} {
		run(2, append([]string{"errored", "discard"}, args...)...)
	}
	assert.Contains(t, run(1, "errored", "discard", "--queue", "Missing"), `queue "Missing" was not found`)
	assert.Contains(t, run(1, "errored", "discard", fmt.Sprint(ids[0]), "987654"), "987654")
	assert.Equal(t, "Discarding would take 4 messages.\n", run(0, "errored", "discard", "--all", "--dry-run"))
	assert.Equal(t, 4, countErrored(d, "Orders"))

	assert.Equal(t, "Discarded 2 messages.\n", run(0, "errored", "discard", "--error-number", "50002"))
	assert.Equal(t, "Retried 1 message.\n", run(0, "errored", "retry", fmt.Sprint(ids[0])))
	assert.JSONEq(t, `{"Count": 1, "DryRun": false}`, run(0, "errored", "retry", "--all", "--json"))
	assert.Equal(t, "Retried 0 messages.\n", run(0, "errored", "retry", "--all"))
	assert.Contains(t, run(3, "doctor"), "FAULT NO_ACTIVATOR Orders")
	assert.Contains(t, testdb.Activator(t, "__complete", "errored", "retry", "--dsn", d.DSN, "--queue", "").Stdout, "Orders\n")

	watch := testdb.StartActivator(t, "status", "--watch", "--json", "--interval", "200ms", "--dsn", d.DSN)
	watch.WaitForOutput(`"Depth":2`)
	enqueue(d, "Orders", "", "one more")
	watch.WaitForOutput(`"Depth":3`)
	watch.Signal(os.Interrupt)
	assert.Zero(t, watch.Wait().Code)
}

func TestHTTPFlags(t *testing.T) {
	t.Parallel()
	d := testdb.New(t)
	file := func(content []byte) string {
		name := filepath.Join(t.TempDir(), "file")
		require.NoError(t, os.WriteFile(name, content, 0o600))
		return name
	}
	for expected, flags := range map[string][]string{
		"needs a password":  {"--http", ":0"},
		"host and port":     {"--http", "8080"},
		"needs --http":      {"--http-read-only"},
		"at least 16":       {"--http", "127.0.0.1:0", "--http-password-file", file([]byte("short"))},
		"must hold":         {"--http", "127.0.0.1:0", "--http-password-file", file(nil)},
		"--http-key go tog": {"--http", "127.0.0.1:0", "--http-cert", file(nil)},
	} {
		outcome := testdb.Activator(t, append([]string{"run", "--dsn", d.DSN}, flags...)...)
		assert.NotZero(t, outcome.Code, expected)
		assert.Contains(t, outcome.Stderr, expected)
	}

	// The standard library's test server lends its certificate, and a client that trusts it.
	lender := httptest.NewTLSServer(http.NotFoundHandler())
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	process := testdb.StartActivator(t, "run", "--dsn", d.DSN, "--http", "127.0.0.1:0",
		"--http-password-file", file([]byte("\xef\xbb\xbfsaved-by-notepad-here\r\n")),
		"--http-cert", file(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})),
		"--http-key", file(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	process.WaitForOutput("serving the dashboard")
	address := regexp.MustCompile(`https://([\d.:]+)`).FindStringSubmatch(process.Stderr())
	require.NotNil(t, address)
	response, err := lender.Client().Get("https://me:saved-by-notepad-here@" + address[1])
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	assert.Equal(t, http.StatusOK, response.StatusCode)
	assert.Contains(t, response.Header.Get("Content-Security-Policy"), "default-src 'none'")
	assert.NotContains(t, process.Stderr(), "notepad")
}
