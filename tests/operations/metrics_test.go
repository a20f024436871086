package operations_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/db"
	"github.com/tablebroker/tablebroker/internal/host"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

func TestMetrics(t *testing.T) {
	t.Parallel()
	d := withShop(t)
	web := serve(t, host.HTTP{}, host.Options{}, d.DSN)
	sample := func(name string, value int) string {
		return fmt.Sprintf("\nbroker_%s{database=%q,queue=\"Orders\"} %d\n", name, db.Describe(d.DSN), value)
	}
	declare(d, "Orders")
	d.Run(`EXEC broker.DeclareQueue N'Orders', @ImmediateRetries = 2`)
	web.waitFor(t, "metrics", sample("messages_errored_total", 0))
	testdb.WaitUntil(t, "readiness", func() bool { return web.request(t, "readyz", nil).status == http.StatusOK })

	enqueue(d, "Orders", "alice", "secret body")
	enqueue(d, "Orders", "alice", "behind it")
	waitForErrored(d, "Orders", 1)
	d.Run(`DELETE FROM dbo.Broken; EXEC broker.Enqueue N'Orders', N'now'; EXEC broker.Enqueue N'Orders', N'later', @DelaySeconds = 3600;`)
	text := web.waitFor(t, "metrics", sample("messages_handled_total", 1), sample("messages_retried_total", 2), sample("messages_errored_total", 1),
		sample("batch_duration_seconds_count", 4), sample("queue_depth", 2), sample("queue_delayed_messages", 1),
		sample("queue_errored_messages", 1), sample("queue_held_keys", 1), sample("queue_max_readers", 1), `state="OK"} 1`)
	assert.NotRegexp(t, "secret|alice", text)
	problems, err := promlint.New(strings.NewReader(text)).Lint()
	require.NoError(t, err)
	assert.Empty(t, problems)

	for _, file := range []string{"deploy/alerts.yaml", "docs/monitoring.md"} {
		content, err := os.ReadFile(filepath.Join(testdb.Root(t), file))
		require.NoError(t, err)
		names := regexp.MustCompile(`broker_(?:queue|messages|batch|database|counted)_\w+|broker_activators`).FindAllString(string(content), -1)
		require.NotEmpty(t, names)
		for _, name := range names {
			assert.Contains(t, text, "\n# TYPE "+strings.TrimSuffix(name, "_bucket")+" ", file)
		}
	}

	d.Run(`EXEC broker.DropService N'Orders', @Force = 1; EXEC broker.DropQueue N'Orders', @Force = 1;`)
	testdb.WaitUntil(t, "a dropped queue's series to go", func() bool { return !strings.Contains(web.request(t, "metrics", nil).text, "Orders") })

	idle := serve(t, host.HTTP{}, host.Options{NoActivator: true, IdleCheck: time.Hour}, d.DSN)
	assert.NotContains(t, idle.waitFor(t, "metrics", "go_goroutines"), "broker_database_up", "a scrape must not wake an idle database")
}

func TestADatabaseThatCannotBeReadIsReported(t *testing.T) {
	t.Parallel()
	d := testdb.Empty(t)
	web := serve(t, host.HTTP{}, host.Options{NoActivator: true}, d.DSN)
	assert.Regexp(t, `broker_database_up{.*} 0`, web.request(t, "metrics", nil).text)
	web.waitFor(t, "", "The database cannot be read")
	assert.Equal(t, http.StatusOK, web.request(t, "healthz", nil).status)

	outcome := testdb.Activator(t, "doctor", "--dsn", d.DSN)
	assert.Equal(t, 3, outcome.Code, outcome.Stderr)
	assert.Contains(t, outcome.Stdout, "NOT_INSTALLED")
}
