// Package operations_test covers what operators use: broker.Diagnose, the dashboard, the metrics and the reports.
package operations_test

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/host"
	"github.com/tablebroker/tablebroker/internal/inspect"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

// awkward is text that is markup in a page, a quote in T-SQL and a command to a terminal.
const awkward = "<script>document.title='ran'</script> O'Brien & \"Жук\" \x1b[2J 100%"

// withShop gives a database whose dbo.Handle fails while dbo.Broken has a row:
// with 50002 for a body that begins with "other", and with 50001 for the rest.
func withShop(t *testing.T) *testdb.DB {
	t.Helper()
	d := testdb.New(t)
	d.Run(`
		CREATE TABLE dbo.Broken (Id int NOT NULL);
		CREATE TABLE dbo.Done (Body nvarchar(400) NULL);
		INSERT INTO dbo.Broken VALUES (1);
		GO
		CREATE PROCEDURE dbo.Handle @Body nvarchar(max), @BinaryBody varbinary(max) AS
		BEGIN
			DECLARE @Error nvarchar(400) = N'Cannot take ' + REPLACE(LEFT(COALESCE(@Body, N''), 100), N'%', N'');
			IF @Body LIKE N'other%' AND EXISTS (SELECT 1 FROM dbo.Broken) THROW 50002, @Error, 1;
			IF EXISTS (SELECT 1 FROM dbo.Broken) THROW 50001, @Error, 1;
			INSERT INTO dbo.Done (Body) VALUES (LEFT(@Body, 400));
		END;`)
	return d
}

// declare adds a queue that dbo.Handle serves, and a service of the same name.
func declare(d *testdb.DB, name string) {
	d.Run(`EXEC broker.DeclareQueue @Name = @p1, @Procedure = N'dbo.Handle';
		EXEC broker.DeclareService @Name = @p1, @Queue = @p1, @Contracts = N'DEFAULT';`, name)
}

func enqueue(d *testdb.DB, service, key, body string) int64 {
	return testdb.Value[int64](d, `DECLARE @Id bigint, @Key nvarchar(100) = NULLIF(@p2, N'');
		EXEC broker.Enqueue @ToService = @p1, @OrderingKey = @Key, @Body = @p3, @MessageId = @Id OUTPUT; SELECT @Id;`, service, key, body)
}

// fail sends unordered messages, and returns their ids once an activator has errored them all.
func fail(d *testdb.DB, queue string, bodies ...string) (ids []int64) {
	expected := countErrored(d, queue) + len(bodies)
	for _, body := range bodies {
		ids = append(ids, enqueue(d, queue, "", body))
	}
	waitForErrored(d, queue, expected)
	return ids
}

const countErroredSQL = `SELECT COUNT(*) FROM broker.ErroredMessages WHERE QueueName = @p1`

func countErrored(d *testdb.DB, queue string) int {
	return testdb.Value[int](d, countErroredSQL, queue)
}

func waitForErrored(d *testdb.DB, queue string, expected int) {
	testdb.WaitFor(d, expected, countErroredSQL, queue)
}

func open(t *testing.T, d *testdb.DB) *inspect.Database {
	t.Helper()
	database, err := inspect.Open(d.DSN)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, database.Close()) })
	return database
}

// site is the address of a running activator's dashboard.
type site string

// serve does what `activator run --http` does, until the test ends.
func serve(t *testing.T, config host.HTTP, options host.Options, dsns ...string) site {
	t.Helper()
	config.Address = "127.0.0.1:0"
	var err error
	options.Listener, err = host.Listen(config)
	require.NoError(t, err)
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- host.Run(ctx, context.Background(), dsns, options) }()
	t.Cleanup(func() {
		stop()
		assert.NoError(t, <-ended)
	})
	return site(options.Listener.URL())
}

type reply struct {
	status int
	text   string
	url    *url.URL // After redirects.
}

// request posts the form, if there is one. The headers are names and values in turn.
func (s site) request(t *testing.T, page string, form url.Values, headers ...string) reply {
	t.Helper()
	method := http.MethodGet
	if form != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(t.Context(), method, string(s)+page, strings.NewReader(form.Encode()))
	require.NoError(t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return reply{response.StatusCode, string(text), response.Request.URL}
}

// waitFor reads a page until it has every part, since counts are cached.
func (s site) waitFor(t *testing.T, page string, parts ...string) (text string) {
	t.Helper()
	for _, part := range parts {
		testdb.WaitUntil(t, "/"+page+" to show "+part, func() bool {
			if !strings.Contains(text, part) {
				text = s.request(t, page, nil).text
			}
			return strings.Contains(text, part)
		})
	}
	return text
}
