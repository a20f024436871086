package operations_test

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/host"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

var hiddenField = regexp.MustCompile(`<input type="hidden" name="(\w+)"(?: value="([^"]*)")?>`)

// formOf returns what a page's confirmation form would post.
func formOf(page reply) url.Values {
	form := url.Values{}
	for _, field := range hiddenField.FindAllStringSubmatch(page.text, -1) {
		form.Add(field[1], html.UnescapeString(field[2]))
	}
	return form
}

func TestDashboard(t *testing.T) {
	t.Parallel()
	shared := withShop(t)
	web := serve(t, host.HTTP{}, host.Options{}, shared.DSN)

	t.Run("every page shows its objects", func(t *testing.T) {
		d := shared.For(t)
		declare(d, "Orders")
		d.Run(`CREATE PROCEDURE dbo.Sweep AS RETURN 0
			GO
			EXEC broker.DeclareSchedule N'Nightly', N'dbo.Sweep', N'0 3 1 1 *';
			EXEC broker.DeclareRelay N'Outbox', N'warehouse';
			EXEC broker.Subscribe N'Sales', N'Orders';
			EXEC broker.DeclareService N'Sender', N'Orders';` + sendTo("Nowhere"))
		first, behind := enqueue(d, "Orders", "Жук", `{"Id":7}`), enqueue(d, "Orders", "Жук", "второй")
		handle := testdb.Value[string](d, `SELECT CAST(ConversationHandle AS nvarchar(36)) FROM broker.ConversationEndpoints`)
		waitForErrored(d, "Orders", 1)

		web.waitFor(t, "", "Needs attention", "broker.RetryErrored", "Nowhere", "Throughput")
		web.waitFor(t, "queue?name=Orders&key="+url.QueryEscape("Жук"), "второй", "state held")
		assert.NotContains(t, web.waitFor(t, "queue?name=Orders&handle="+handle, "No messages"), "второй")
		web.waitFor(t, "errored?text="+url.QueryEscape("жУК"), "Cannot take", "Holds its key")
		web.waitFor(t, fmt.Sprint("message?id=", first), "Error 50001", "{\n  &#34;Id&#34;: 7\n}")
		web.waitFor(t, fmt.Sprint("message?id=", behind), "state held", "второй")
		web.waitFor(t, "held", "Жук")
		web.waitFor(t, "conversations", "Not yet delivered", "By service", handle)
		web.waitFor(t, "conversations?handle="+handle, "Initiator")
		web.waitFor(t, "conversations?service=Sender&state=ER", "No open conversations")
		web.waitFor(t, "schedules", "Nightly", "0 3 1 1 *", ">in ")
		web.waitFor(t, "relays", "warehouse", "Not served")
		web.waitFor(t, "activators", "Running")
		web.waitFor(t, "map", "node topic", "node service", "Relay to warehouse")
	})

	t.Run("long and binary bodies", func(t *testing.T) {
		d := shared.For(t)
		declare(d, "Large")
		long := fail(d, "Large", strings.Repeat("x", 50000)+"end")[0]
		assert.NotContains(t, web.waitFor(t, fmt.Sprint("message?id=", long), "only the start"), "xend")
		binary := testdb.Value[int64](d, `DECLARE @Id bigint; EXEC broker.Enqueue N'Large', @BinaryBody = 0xCAFE00, @MessageId = @Id OUTPUT; SELECT @Id;`)
		web.waitFor(t, fmt.Sprint("message?id=", binary), "ca fe 00")
	})

	t.Run("a discard takes only what was agreed to", func(t *testing.T) {
		d := shared.For(t)
		declare(d, "Bulk")
		declare(d, "Bystander")
		fail(d, "Bulk", "a", "b", "other")
		fail(d, "Bystander", "a")
		question := web.request(t, "discard", url.Values{"matching": {""}, "queue": {"Bulk"}, "number": {"50001"}, "back": {"./errored"}})
		require.Contains(t, question.text, "Discard 2 messages?")
		fail(d, "Bulk", "later")

		answer := web.request(t, "discard", formOf(question))
		web.waitFor(t, "errored?"+answer.url.RawQuery, "Discarded 2 messages.")
		assert.Equal(t, []string{"other", "later"}, testdb.Column[string](d, `SELECT Body FROM broker.ErroredMessages WHERE QueueName = N'Bulk' ORDER BY MessageId`))
		assert.Equal(t, 1, countErrored(d, "Bystander"))
	})

	t.Run("long work shows its progress on every page", func(t *testing.T) {
		d := shared.For(t)
		declare(d, "Slow")
		ids := fail(d, "Slow", "a", "b", "other")
		question := web.request(t, "discard", url.Values{"matching": {""}, "queue": {"Slow"}, "number": {"50001"}})
		rival := d.Session()
		rival.Run(`BEGIN TRANSACTION`)
		rival.Run(fmt.Sprint(`UPDATE broker._Messages SET Attempts = Attempts WHERE MessageId = `, ids[0]))
		answer := web.request(t, "discard", formOf(question))
		web.waitFor(t, "activators", "Discarding 2 messages", `<progress max="2"`)
		rival.Run(`COMMIT`)
		web.waitFor(t, "?"+answer.url.RawQuery, "Discarded 2 messages.")
	})

	t.Run("bad requests are named and change nothing", func(t *testing.T) {
		d := shared.For(t)
		declare(d, "Kept")
		id := fmt.Sprint(fail(d, "Kept", "a")[0])
		for _, c := range []struct {
			page   string
			form   url.Values
			status int
			text   string
		}{
			{"message?id=x", nil, 400, "whole number"},
			{"message?id=987654", nil, 404, "message 987654 was not found"},
			{"queue?name=Missing", nil, 404, "Missing"},
			{"errored?queue=Missing", nil, 404, "does not exist"},
			{"errored?number=99999999999", nil, 400, "in range"},
			{"errored?text=%ff", nil, 400, "is not text"},
			{"errored?text=" + strings.Repeat("x", 201), nil, 400, "at most 200"},
			{"conversations?handle=12", nil, 400, "conversation handle"},
			{"discard?confirmed&id=" + id, nil, 405, "Not Allowed"},
			{"discard", url.Values{"confirmed": {""}}, 400, "no message is selected"},
			{"discard", url.Values{"confirmed": {""}, "matching": {""}, "number": {"x"}}, 400, "whole number"},
			{"discard", url.Values{"confirmed": {""}, "id": {id, "987654"}}, 404, "987654"},
		} {
			got := web.request(t, c.page, c.form)
			assert.Equal(t, c.status, got.status, c.page)
			assert.Contains(t, got.text, c.text, c.page)
		}
		assert.Equal(t, 1, countErrored(d, "Kept"))
		failed := web.request(t, "pause", url.Values{"queue": {"Missing"}, "back": {"/elsewhere"}})
		assert.Equal(t, "/", failed.url.Path)
		web.waitFor(t, "?"+failed.url.RawQuery, "Pausing Missing failed")
	})

	t.Run("other sites are refused", func(t *testing.T) {
		d := shared.For(t)
		declare(d, "Guarded")
		pause := url.Values{"queue": {"Guarded"}}
		assert.Equal(t, http.StatusForbidden, web.request(t, "pause", pause, "Origin", "http://other.test").status)
		assert.Equal(t, http.StatusForbidden, web.request(t, "pause", pause, "Sec-Fetch-Site", "same-site").status)
		for _, page := range []string{"", "metrics"} {
			assert.Equal(t, http.StatusMisdirectedRequest, web.request(t, page, nil, "Host", "other.test").status)
		}
		assert.Equal(t, "OK", testdb.Value[string](d, `SELECT State FROM broker.QueueStatus WHERE QueueName = N'Guarded'`))
	})

	t.Run("a password, a host name and read-only", func(t *testing.T) {
		d := shared.For(t)
		declare(d, "Locked")
		id := fmt.Sprint(fail(d, "Locked", "a")[0])
		const password = "sixteen-letters!"
		locked := serve(t, host.HTTP{ReadOnly: true, Password: password, Hosts: []string{"queues.test"}}, host.Options{NoActivator: true}, d.DSN)
		as := func(password string) site {
			return site(strings.Replace(string(locked), "//", "//anyone:"+password+"@", 1))
		}
		for _, page := range []string{"", "metrics", "static/style.css"} {
			assert.Equal(t, http.StatusUnauthorized, locked.request(t, page, nil).status)
			assert.Equal(t, http.StatusUnauthorized, as("wrong").request(t, page, nil).status)
			assert.Equal(t, http.StatusOK, as(password).request(t, page, nil, "Host", "Queues.test:80").status)
		}
		assert.Equal(t, http.StatusOK, locked.request(t, "healthz", nil).status)
		assert.Equal(t, http.StatusServiceUnavailable, locked.request(t, "readyz", nil).status)

		for _, page := range []string{"", "errored", "held", "message?id=" + id} {
			assert.NotContains(t, as(password).waitFor(t, page, "Read-only"), "formaction")
		}
		for _, action := range []string{"pause", "resume", "retry", "discard"} {
			assert.Equal(t, http.StatusForbidden, as(password).request(t, action, url.Values{"queue": {"Locked"}, "id": {id}, "confirmed": {""}}).status)
		}
		assert.Equal(t, 1, countErrored(d, "Locked"))
	})

	t.Run("several databases", func(t *testing.T) {
		second := testdb.New(t)
		second.Run(`EXEC broker.DeclareQueue N'Elsewhere'`)
		both := serve(t, host.HTTP{}, host.Options{NoActivator: true}, shared.DSN, second.DSN)
		pathPrefix := regexp.MustCompile(`href="\.\./(\w+/)"`).FindStringSubmatch(both.request(t, "", nil).text)
		require.NotNil(t, pathPrefix)
		assert.Equal(t, "/"+pathPrefix[1], both.request(t, pathPrefix[1]+"pause", url.Values{"queue": {"Elsewhere"}}).url.Path)
		testdb.WaitFor(second, "PAUSED", `SELECT State FROM broker.QueueStatus`)
		assert.Equal(t, 2, strings.Count(both.waitFor(t, "metrics", "Elsewhere"), "\nbroker_database_up{"))
	})
}
