package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/internal/testdb"
)

func TestOnlySavedOrdersAndFirstNoticesBecomeEvents(t *testing.T) {
	d := testdb.New(t)
	_, err := migrations.Up(t.Context(), d.DB.DB)
	require.NoError(t, err)
	post := func(path, body string) int {
		reply := httptest.NewRecorder()
		routes(d.DB.DB).ServeHTTP(reply, httptest.NewRequest(http.MethodPost, path, strings.NewReader(body)))
		return reply.Code
	}

	// Nothing relays yet, and orders are taken all the same.
	assert.Equal(t, http.StatusAccepted, post("/orders", `{"order": 1, "item": "tea"}`))
	assert.Equal(t, http.StatusConflict, post("/orders", `{"order": 1, "item": "rolled back"}`))
	assert.Equal(t, http.StatusBadRequest, post("/orders", `{"order": 2}`))
	for range 2 {
		assert.Equal(t, http.StatusAccepted, post("/payments", `{"payment": "p1", "order": 1}`))
	}

	events := make(chan string, 10)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		events <- r.Header.Get("Tablebroker-Type") + " " + string(body)
	}))
	defer receiver.Close()
	activator := testdb.StartActivator(t, "run", "--dsn", d.DSN, "--destination", "events="+receiver.URL)
	testdb.WaitUntil(t, "two events", func() bool { return len(events) >= 2 })
	d.WaitUntilDrained()
	activator.Kill()

	assert.Equal(t, `OrderPlaced {"order":1,"item":"tea"}`, <-events)
	assert.Equal(t, `OrderPaid {"payment":"p1","order":1}`, <-events)
	assert.Empty(t, events)
	assert.Equal(t, 1, testdb.Value[int](d, "SELECT Payments FROM dbo.Orders"))

	_, err = migrations.Down(t.Context(), d.DB.DB, 1)
	require.NoError(t, err)
}
