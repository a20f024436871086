package relay_test

import (
	"context"
	"net"
	"testing"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/tablebroker/tablebroker/internal/testdb"
)

// rabbitHost is where .ci/run starts RabbitMQ.
const rabbitHost = "127.0.0.1:5672"

// rabbit is an exchange and a durable queue that is bound to it for the tests' types. Both have one name.
type rabbit struct {
	channel *amqp.Channel
	name    string
}

func startRabbitMQ(t testing.TB) rabbit {
	socket, err := net.Dial("tcp", rabbitHost)
	if err != nil {
		t.Skipf("RabbitMQ does not listen on %s; .ci/run installs and starts it", rabbitHost)
	}
	require.NoError(t, socket.Close())
	connection, err := amqp.Dial("amqp://guest:guest@" + rabbitHost)
	require.NoError(t, err)
	channel, err := connection.Channel()
	require.NoError(t, err)
	r := rabbit{channel, uniqueName()}
	t.Cleanup(func() {
		_, err := channel.QueueDelete(r.name, false, false, false)
		assert.NoError(t, err)
		assert.NoError(t, channel.ExchangeDelete(r.name, false, false))
		assert.NoError(t, connection.Close())
	})
	require.NoError(t, channel.ExchangeDeclare(r.name, amqp.ExchangeDirect, false, false, false, false, nil))
	_, err = channel.QueueDeclare(r.name, true, false, false, false, nil)
	require.NoError(t, err)
	for _, key := range []string{"DEFAULT", orderType} {
		require.NoError(t, channel.QueueBind(r.name, key, r.name, false, nil))
	}
	return r
}

func (r rabbit) url(host string) string { return "amqp://guest:guest@" + host + "#exchange=" + r.name }

func (r rabbit) sink(t testing.TB) sink {
	p := newProxy(t, rabbitHost, nil)
	var arrivals []arrival
	return sink{url: r.url(p.Addr().String()), proxy: p, arrivals: func() []arrival {
		for {
			delivery, found, err := r.channel.Get(r.name, true)
			require.NoError(t, err)
			if !found {
				return arrivals
			}
			require.Equal(t, amqp.Persistent, delivery.DeliveryMode)
			arrivals = append(arrivals, arrivalOf(delivery.MessageId, delivery.Body, func(name string) string {
				value, _ := delivery.Headers[name].(string)
				return value
			}))
		}
	}}
}

const natsSubject = "orders.events"

type natsServer struct {
	host   string
	client jetstream.JetStream
	stream jetstream.Stream
}

func startNATS(t testing.TB) natsServer {
	server, err := natsserver.NewServer(&natsserver.Options{
		Host: "127.0.0.1", Port: natsserver.RANDOM_PORT, JetStream: true, StoreDir: t.TempDir(), NoSigs: true, Username: "relay", Password: password,
	})
	require.NoError(t, err)
	server.Start()
	t.Cleanup(func() { server.Shutdown(); server.WaitForShutdown() })
	require.True(t, server.ReadyForConnections(testdb.WaitTimeout))
	n := natsServer{host: server.Addr().String()}
	connection, err := nats.Connect(n.host, nats.UserInfo("relay", password), nats.Timeout(testdb.WaitTimeout))
	require.NoError(t, err)
	t.Cleanup(connection.Close)
	n.client, err = jetstream.New(connection, jetstream.WithDefaultTimeout(testdb.WaitTimeout))
	require.NoError(t, err)
	n.stream, err = n.client.CreateStream(t.Context(), jetstream.StreamConfig{Name: "orders", Subjects: []string{natsSubject}, MaxMsgSize: sizeLimit})
	require.NoError(t, err)
	return n
}

func (n natsServer) url(host string) string {
	return "nats://relay:" + password + "@" + host + "#subject=" + natsSubject
}

func (n natsServer) sink(t testing.TB) sink {
	p := newProxy(t, n.host, nil)
	return sink{url: n.url(p.Addr().String()), proxy: p, dropsRepeats: true, tooLarge: sizeLimit + 1, arrivals: func() (arrivals []arrival) {
		info, err := n.stream.Info(t.Context())
		require.NoError(t, err)
		for sequence := range info.State.LastSeq {
			stored, err := n.stream.GetMsg(t.Context(), sequence+1)
			require.NoError(t, err)
			arrivals = append(arrivals, arrivalOf(stored.Header.Get(jetstream.MsgIDHeader), stored.Data, stored.Header.Get))
		}
		return arrivals
	}}
}

// advertised makes a Kafka broker tell clients to use its proxy.
type advertised struct {
	net.Listener
	proxy *proxy
}

func (a advertised) Addr() net.Addr { return a.proxy.Addr() }

func kafkaSink(t testing.TB) sink {
	const topic, partitions, clientLimit = "orders", 3, 1 << 20
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	p := newProxy(t, listener.Addr().String(), nil)
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(partitions, topic), kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-256", "relay", password),
		kfake.ListenFn(func(string, string) (net.Listener, error) { return advertised{listener, p}, nil }))
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	cluster.ControlKey(kmsg.Produce.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		produce, ok := request.(*kmsg.ProduceRequest)
		assert.True(t, ok && produce.Acks == -1, "a record needs the acknowledgement of all replicas")
		return nil, nil, false
	})

	url := "kafka://relay:" + password + "@" + p.Addr().String() + "#sasl=scram-sha-256&timeout=3s&topic=" + topic
	return sink{url: url, proxy: p, tooLarge: clientLimit, arrivals: func() (arrivals []arrival) {
		consumer, err := kgo.NewClient(kgo.SeedBrokers(p.Addr().String()), kgo.ConsumeTopics(topic), kgo.SASL(scram.Auth{User: "relay", Pass: password}.AsSha256Mechanism()))
		require.NoError(t, err)
		defer consumer.Close()
		stored := 0
		for _, partition := range cluster.PartitionInfos(topic) {
			stored += int(partition.HighWatermark)
		}
		ctx, cancel := context.WithTimeout(t.Context(), testdb.WaitTimeout)
		defer cancel()
		for len(arrivals) < stored {
			fetched := consumer.PollFetches(ctx)
			require.NoError(t, fetched.Err())
			for _, record := range fetched.Records() {
				headers := map[string]string{}
				for _, header := range record.Headers {
					headers[header.Key] = string(header.Value)
				}
				arrived := arrivalOf(headers["tablebroker-id"], record.Value, func(name string) string { return headers[name] })
				require.Equal(t, arrived.Key, string(record.Key))
				arrivals = append(arrivals, arrived)
			}
		}
		return arrivals
	}}
}
