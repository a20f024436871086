package relay

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/tablebroker/tablebroker/activation"
)

const (
	// rabbitWindow is the most messages that wait for confirmation, and so the most returns that must be buffered.
	rabbitWindow    = 1000
	longestAMQPName = 255
	closeLimit      = time.Second
)

type rabbitMQ struct {
	address
	socket     net.Conn
	connection *amqp.Connection
	channel    *amqp.Channel
	returns    chan amqp.Return
	closed     chan *amqp.Error
}

func prepareRabbitMQ(a address) (dialer, error) {
	if _, err := amqp.ParseURI(a.url.String()); err != nil {
		return nil, errors.New("write the URL as amqp://user:password@host:5672/vhost#exchange=NAME")
	}
	if a.options["exchange"] == "" && a.options["routing-key"] == "" {
		// Otherwise a sender's choice of message type would choose the queue.
		return nil, errors.New("the URL needs #exchange=NAME at its end, or #routing-key=QUEUE for the default exchange")
	}
	if max(len(a.options["exchange"]), len(a.options["routing-key"]), len(a.options["content-type"])) > longestAMQPName {
		return nil, fmt.Errorf("an option may have at most %d bytes", longestAMQPName)
	}
	return func(ctx context.Context) (link, error) {
		r := &rabbitMQ{address: a}
		if err := r.open(ctx); err != nil {
			r.close()
			return nil, err
		}
		return r, nil
	}, nil
}

func (r *rabbitMQ) open(ctx context.Context) (err error) {
	stop := func() bool { return false }
	defer func() { stop() }()
	r.connection, err = amqp.DialConfig(r.url.String(), amqp.Config{
		Properties: amqp.Table{"connection_name": clientName},
		Dial: func(network, host string) (socket net.Conn, err error) {
			if r.socket, err = new(net.Dialer).DialContext(ctx, network, host); err == nil {
				stop = context.AfterFunc(ctx, r.cut)
			}
			return r.socket, err
		},
	})
	if err != nil {
		r.connection = nil
		return err
	}
	if r.channel, err = r.connection.Channel(); err != nil {
		return err
	}
	r.returns = r.channel.NotifyReturn(make(chan amqp.Return, rabbitWindow))
	r.closed = r.channel.NotifyClose(make(chan *amqp.Error, 1))
	return r.channel.Confirm(false)
}

// cut is the only way to end a write that a server short of memory or disk has blocked.
func (r *rabbitMQ) cut() { _ = r.socket.Close() }

func (r *rabbitMQ) send(ctx context.Context, subBatch []activation.Message) []error {
	defer context.AfterFunc(ctx, r.cut)()
	subBatch = subBatch[:min(len(subBatch), rabbitWindow)]
	outcomes := make([]error, len(subBatch))
	confirmations := make([]*amqp.DeferredConfirmation, len(subBatch))
	for i, message := range subBatch {
		confirmations[i], outcomes[i] = r.publish(ctx, message)
	}
	for i, confirmation := range confirmations {
		if outcomes[i] != nil {
			continue
		}
		if accepted, err := confirmation.WaitContext(ctx); err != nil {
			outcomes[i] = err
		} else if !accepted {
			outcomes[i] = newFailure(outage, errors.New("RabbitMQ did not take the message; a queue may be full"))
		}
	}

	// A message that no queue takes is returned first, and then confirmed like any other.
	returned := map[string]error{}
	for range len(r.returns) {
		back := <-r.returns
		returned[back.MessageId] = newFailure(refused, fmt.Errorf("no queue is bound to exchange %q for routing key %q", back.Exchange, back.RoutingKey))
	}
	cause := r.whyClosed(ctx)
	for i, message := range subBatch {
		if err := returned[message.RelayID]; err != nil {
			outcomes[i] = err
		} else if outcomes[i] != nil && cause != nil {
			outcomes[i] = cause
		}
	}
	return outcomes
}

func (r *rabbitMQ) publish(ctx context.Context, message activation.Message) (*amqp.DeferredConfirmation, error) {
	key, fixed := r.options["routing-key"]
	if !fixed {
		key = message.Type
	}
	if len(key) > longestAMQPName {
		return nil, newFailure(unsendable, fmt.Errorf("its type is longer than a routing key's %d bytes", longestAMQPName))
	}
	headers := amqp.Table{}
	for name, value := range r.headersOf(message) {
		headers[name] = value
	}
	const mandatory, immediate = true, false
	return r.channel.PublishWithDeferredConfirmWithContext(ctx, r.options["exchange"], key, mandatory, immediate, amqp.Publishing{
		MessageId: message.RelayID, Timestamp: message.SentAt, ContentType: r.contentTypeOf(message),
		DeliveryMode: amqp.Persistent, Headers: headers, Body: bodyOf(message),
	})
}

// whyClosed returns nil while the channel is open.
func (r *rabbitMQ) whyClosed(ctx context.Context) error {
	if !r.channel.IsClosed() {
		return nil
	}
	select {
	case cause := <-r.closed:
		if cause == nil {
			return amqp.ErrClosed
		}
		// This is how RabbitMQ refuses a message that is too large.
		if cause.Code == amqp.PreconditionFailed {
			return newFailure(unsendableInSubBatch, cause)
		}
		if cause.Code == amqp.NotFound || cause.Code == amqp.AccessRefused {
			return newFailure(outage, cause)
		}
		return cause
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (r *rabbitMQ) close() {
	if r.connection != nil {
		_ = r.connection.CloseDeadline(time.Now().Add(closeLimit))
	}
	if r.socket != nil {
		r.cut()
	}
}
