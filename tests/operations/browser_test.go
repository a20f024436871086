package operations_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/host"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

type browser struct {
	t   *testing.T
	ctx context.Context
}

func startChromium(t *testing.T) browser {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("this test needs chromium on the PATH; on Debian, install the package of that name")
	}
	// Chromium refuses to run as root with its sandbox.
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.Flag("no-sandbox", os.Getuid() == 0), chromedp.WSURLReadTimeout(testdb.WaitTimeout))
	limited, cancel := context.WithTimeout(context.Background(), 2*testdb.WaitTimeout)
	t.Cleanup(cancel)
	allocator, stop := chromedp.NewExecAllocator(limited, options...)
	t.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(allocator)
	t.Cleanup(closeTab)
	return browser{t, ctx}
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, steps...))
}

// press focuses a control and presses Enter, and waits for the page that it leads to.
func (b browser) press(selector string) {
	b.t.Helper()
	b.waitUntil(fmt.Sprintf(`(document.querySelector(%[1]q).focus(), document.activeElement.matches(%[1]q))`, selector))
	_, err := chromedp.RunResponse(b.ctx, chromedp.KeyEvent(kb.Enter))
	require.NoError(b.t, err)
}

func (b browser) text(expression string) string {
	b.t.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	require.NoError(b.t, err)
	return text
}

func (b browser) waitUntil(condition string) {
	b.t.Helper()
	testdb.WaitUntil(b.t, condition, func() bool {
		holds, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](condition))
		return err == nil && holds
	})
}

func TestDashboardInChromium(t *testing.T) {
	t.Parallel()
	b := startChromium(t)
	d := withShop(t)
	web := string(serve(t, host.HTTP{}, host.Options{}, d.DSN))
	declare(d, "Orders")
	ids := fail(d, "Orders", awkward, "second", "third")

	// Users' text is shown as text.
	b.do(chromedp.Navigate(fmt.Sprint(web, "message?id=", ids[0])))
	assert.Equal(t, awkward, b.text(`document.getElementById("body").textContent`))
	assert.Contains(t, b.text(`document.getElementById("error").textContent`), "<script>")
	assert.Equal(t, "1", b.text(`document.scripts.length`))

	// The keyboard alone discards it.
	b.press(`button[formaction=discard]`)
	assert.Equal(t, 3, countErrored(d, "Orders"), "it asks first")
	b.press(`#confirm`)
	b.waitUntil(`document.getElementById("job").textContent.includes("Discarded 1 message.")`)

	// The rest are selected and retried.
	d.Run(`DELETE FROM dbo.Broken`)
	b.do(chromedp.Navigate(web + "errored"))
	b.waitUntil(`(document.getElementById("all").click(), document.querySelectorAll("[name=id]:checked").length == 2)`)
	b.press(`#messages button[formaction=retry]`)
	testdb.WaitFor(d, 2, `SELECT COUNT(*) FROM dbo.Done`)

	// The overview follows the database without a reload, and keeps the focus.
	b.do(chromedp.Navigate(web))
	b.waitUntil(`document.getElementById("attention").textContent.includes("Nothing needs")`)
	b.press(`button[formaction=pause]`)
	b.waitUntil(`(document.querySelector("td [formaction=resume]").focus(), true)`)
	enqueue(d, "Orders", "", "while paused")
	b.waitUntil(`document.getElementById("waiting").textContent == "1"`)
	assert.Equal(t, "Resume Orders", b.text(`document.activeElement.ariaLabel`))

	// No page is wider than a phone, or loads anything from elsewhere.
	b.do(chromedp.EmulateViewport(360, 740))
	for page := range strings.FieldsSeq("queue?name=Orders errored held conversations schedules relays activators map ?") {
		b.do(chromedp.Navigate(web + page))
		assert.Equal(t, "true", b.text(`document.documentElement.scrollWidth <= 360`), page)
		assert.Equal(t, "true", b.text(`performance.getEntriesByType("resource").every(r => r.name.startsWith(location.origin))`), page)
	}
	b.press(`td [formaction=resume]`)
	testdb.WaitFor(d, 3, `SELECT COUNT(*) FROM dbo.Done`)
}
