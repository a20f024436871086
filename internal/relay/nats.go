package relay

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/tablebroker/tablebroker/activation"
)

// The errors with which a stream refuses a message for its size.
const (
	natsMessageTooLarge jetstream.ErrorCode = 10054
	natsHeaderTooLarge  jetstream.ErrorCode = 10097
)

type natsStream struct {
	address
	connection *nats.Conn
	stream     jetstream.JetStream
	closed     chan struct{}
}

func prepareNATS(a address) (dialer, error) {
	subject, err := a.required("subject")
	if err != nil {
		return nil, err
	}
	if strings.ContainsAny(subject, "*> \t\r\n") {
		return nil, errors.New("the subject must have no wildcard or space")
	}
	// The activator connects again itself. The library would keep messages meanwhile, and send them late.
	options := []nats.Option{nats.Name(clientName), nats.NoReconnect(), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})}
	if a.url.Scheme == "nats+tls" {
		options = append(options, nats.Secure())
	}
	if password, ok := a.url.User.Password(); ok {
		options = append(options, nats.UserInfo(a.url.User.Username(), password))
	} else if a.url.User != nil {
		options = append(options, nats.Token(a.url.User.Username()))
	}
	if file := a.options["credentials"]; file != "" {
		options = append(options, nats.UserCredentials(file))
	}
	return func(ctx context.Context) (link, error) {
		n := &natsStream{address: a, closed: make(chan struct{})}
		deadline, _ := ctx.Deadline()
		var err error
		n.connection, err = nats.Connect(strings.Join(a.hosts(), ","), append([]nats.Option{
			nats.Timeout(time.Until(deadline)), nats.FlusherTimeout(time.Until(deadline)), nats.ClosedHandler(func(*nats.Conn) { close(n.closed) }),
		}, options...)...)
		if err != nil {
			return nil, err
		}
		if n.stream, err = jetstream.New(n.connection); err != nil {
			n.close()
			return nil, err
		}
		return n, nil
	}, nil
}

func (n *natsStream) send(ctx context.Context, subBatch []activation.Message) []error {
	outcomes := make([]error, len(subBatch))
	acknowledgements := make([]jetstream.PubAckFuture, len(subBatch))
	for i, message := range subBatch {
		outgoing := &nats.Msg{Subject: n.options["subject"], Data: bodyOf(message), Header: nats.Header{}}
		for name, value := range n.headersOf(message) {
			outgoing.Header.Set(name, value)
		}
		acknowledgements[i], outcomes[i] = n.stream.PublishMsgAsync(outgoing, jetstream.WithMsgID(message.RelayID))
	}
	for i, acknowledgement := range acknowledgements {
		if outcomes[i] == nil {
			outcomes[i] = n.await(ctx, acknowledgement)
		}
		refusal, _ := errors.AsType[*jetstream.APIError](outcomes[i])
		if errors.Is(outcomes[i], nats.ErrMaxPayload) ||
			(refusal != nil && (refusal.ErrorCode == natsMessageTooLarge || refusal.ErrorCode == natsHeaderTooLarge)) {
			outcomes[i] = newFailure(unsendable, outcomes[i])
		} else if refusal != nil || errors.Is(outcomes[i], jetstream.ErrNoStreamResponse) {
			outcomes[i] = newFailure(outage, outcomes[i])
		}
	}
	return outcomes
}

func (n *natsStream) await(ctx context.Context, acknowledgement jetstream.PubAckFuture) error {
	select {
	case <-acknowledgement.Ok():
		return nil
	case err := <-acknowledgement.Err():
		return err
	case <-n.closed:
		return cmp.Or(n.connection.LastError(), nats.ErrConnectionClosed)
	case <-ctx.Done():
		// A publish that is not permitted gets no reply, only an error on the connection.
		return cmp.Or(n.connection.LastError(), ctx.Err())
	}
}

func (n *natsStream) close() { n.connection.Close() }
