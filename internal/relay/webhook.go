package relay

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/tablebroker/tablebroker/activation"
)

const (
	longestRetryAfter = time.Hour
	// replyLimit is how much of a reply is read, so that its connection can be used again.
	replyLimit = 64 << 10
)

type webhook struct {
	address
	signer *standardwebhooks.Webhook
	client *http.Client
}

func prepareWebhook(a address) (dialer, error) {
	var signer *standardwebhooks.Webhook
	if secret, given := a.options["secret"]; given {
		var err error
		if signer, err = standardwebhooks.NewWebhook(secret); err != nil {
			return nil, errors.New("the secret must be base64, and may start with whsec_")
		}
	}
	return func(context.Context) (link, error) {
		return &webhook{a, signer, &http.Client{
			Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, IdleConnTimeout: time.Minute},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		}}, nil
	}, nil
}

// send makes one request at a time, so that the queue's readers are the limit on the receiver's load.
func (w *webhook) send(ctx context.Context, subBatch []activation.Message) []error {
	return untilFailure(subBatch, func(message activation.Message) error { return w.post(ctx, message) })
}

func (w *webhook) post(ctx context.Context, message activation.Message) error {
	var isConnected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { isConnected.Store(true) }})
	request, err := w.request(ctx, message)
	if err != nil {
		return err
	}
	reply, err := w.client.Do(request)
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		err = quoting.Err // A webhook's path or query is often its secret.
	}
	if err != nil && !isConnected.Load() {
		return newFailure(outage, err)
	} else if err != nil {
		return err
	}
	defer reply.Body.Close()
	_, _ = io.CopyN(io.Discard, reply.Body, replyLimit)
	if reply.StatusCode/100 == 2 {
		return nil
	}
	wait := retryAfter(reply.Header.Get("Retry-After"), time.Now())
	// The reply's own text may quote the message or a credential.
	return &failure{
		error: fmt.Errorf("HTTP status %d %s", reply.StatusCode, http.StatusText(reply.StatusCode)),
		kind:  classifyStatus(reply.StatusCode, wait),
		wait:  wait,
	}
}

func (w *webhook) request(ctx context.Context, message activation.Message) (*http.Request, error) {
	body := bodyOf(message)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.url.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	for name, value := range w.headersOf(message) {
		request.Header.Set(name, value)
	}
	request.Header.Set("User-Agent", clientName)
	request.Header.Set("Idempotency-Key", message.RelayID)
	if token := w.options["token"]; token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	if w.signer == nil {
		return request, nil
	}
	now := time.Now()
	signature, err := w.signer.Sign(message.RelayID, now, body)
	request.Header.Set(standardwebhooks.HeaderWebhookID, message.RelayID)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return request, err
}

func (w *webhook) close() { w.client.CloseIdleConnections() }

// classifyStatus takes a status for an outage only if the receiver asks the sender to slow down.
func classifyStatus(status int, retryAfter time.Duration) failureKind {
	switch status {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnsupportedMediaType, http.StatusUnprocessableEntity,
		http.StatusRequestHeaderFieldsTooLarge:
		return unsendable
	case http.StatusInternalServerError, http.StatusConflict:
		return refused
	}
	if status == http.StatusTooManyRequests || retryAfter > 0 {
		return outage
	}
	return unconfirmed
}

// retryAfter reads seconds or a date. It gives zero for anything else.
func retryAfter(header string, now time.Time) time.Duration {
	var wait time.Duration
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		wait = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(header); err == nil {
		wait = date.Sub(now)
	}
	return min(max(wait, 0), longestRetryAfter)
}
