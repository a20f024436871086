package relay

import (
	"context"
	"crypto/tls"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/tablebroker/tablebroker/activation"
)

type kafka struct {
	address
	client  *kgo.Client
	closing sync.Once
}

func prepareKafka(a address) (dialer, error) {
	topic, err := a.required("topic")
	if err != nil {
		return nil, err
	}
	options := []kgo.Opt{
		kgo.SeedBrokers(a.hosts()...), kgo.ClientID(clientName), kgo.DefaultProduceTopic(topic),
		kgo.RequiredAcks(kgo.AllISRAcks()), kgo.DisableClientMetrics(),
		// An unknown topic is reported after five metadata requests, which at the default interval outlast the timeout.
		kgo.MetadataMinAge(500 * time.Millisecond),
	}
	if a.url.Scheme == "kafka+tls" {
		options = append(options, kgo.DialTLSConfig(&tls.Config{MinVersion: tls.VersionTLS12}))
	}
	user := a.url.User.Username()
	password, _ := a.url.User.Password()
	switch mechanism := strings.ToLower(a.options["sasl"]); {
	case mechanism == "" && user == "":
	case mechanism == "plain" && user != "":
		options = append(options, kgo.SASL(plain.Auth{User: user, Pass: password}.AsMechanism()))
	case mechanism == "scram-sha-256" && user != "":
		options = append(options, kgo.SASL(scram.Auth{User: user, Pass: password}.AsSha256Mechanism()))
	case mechanism == "scram-sha-512" && user != "":
		options = append(options, kgo.SASL(scram.Auth{User: user, Pass: password}.AsSha512Mechanism()))
	default:
		return nil, errors.New("to log in, give both user:password@ and the option sasl=plain, scram-sha-256 or scram-sha-512")
	}
	if err := kgo.ValidateOpts(options...); err != nil {
		return nil, err
	}
	return func(ctx context.Context) (link, error) {
		client, err := kgo.NewClient(options...)
		if err != nil {
			return nil, err
		}
		if err := client.Ping(ctx); err != nil {
			client.Close()
			return nil, err
		}
		return &kafka{address: a, client: client}, nil
	}, nil
}

func (k *kafka) send(ctx context.Context, subBatch []activation.Message) []error {
	// An idempotent producer ignores the context of a record that is in flight.
	defer context.AfterFunc(ctx, k.close)()
	records := make([]*kgo.Record, len(subBatch))
	indexes := make(map[*kgo.Record]int, len(subBatch))
	for i, message := range subBatch {
		record := &kgo.Record{Value: bodyOf(message)}
		if key := keyOf(message); key != "" {
			record.Key = []byte(key)
		}
		for name, value := range k.headersOf(message) {
			record.Headers = append(record.Headers, kgo.RecordHeader{Key: name, Value: []byte(value)})
		}
		records[i], indexes[record] = record, i
	}

	// Results come in the order in which they finish, and a refusal fails a partition's whole batch.
	outcomes := make([]error, len(subBatch))
	for _, result := range k.client.ProduceSync(ctx, records...) {
		err := result.Err
		if errors.Is(err, kerr.MessageTooLarge) || errors.Is(err, kerr.RecordListTooLarge) || errors.Is(err, kerr.InvalidRecord) {
			err = newFailure(unsendableInSubBatch, err)
		} else if _, isFromBroker := errors.AsType[*kerr.Error](err); isFromBroker {
			err = newFailure(outage, err)
		}
		outcomes[indexes[result.Record]] = err
	}
	return outcomes
}

func (k *kafka) close() { k.closing.Do(k.client.Close) }
