package relay

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/activation"
)

func TestFlagWinsOverEnvironment(t *testing.T) {
	destinations, err := Configure([]string{"Bus=http://localhost#timeout=1s"}, []string{
		"PATH=/bin", "BROKER_DESTINATION_BUS=http://localhost#timeout=2s", "BROKER_DESTINATION_UNSET=",
		"BROKER_DESTINATION_HEAD_OFFICE=SQLSERVER://u:p%40@localhost?database=d#Service=Inbox\r",
	})
	require.NoError(t, err)
	require.Len(t, destinations, 2)
	assert.Equal(t, time.Second, destinations["bus"].timeout)
	assert.Equal(t, timeoutDefault, destinations["head_office"].timeout)
}

func TestBadDestinationIsExplainedWithoutItsSecret(t *testing.T) {
	for setting, expected := range map[string]string{
		"amqp://u:SECRET@localhost#exchange=e":           "NAME=URL",
		"bus=u:SECRET@localhost":                         "percent-encode",
		"bus=amqp://u:SECRET/x@localhost#exchange=e":     "percent-encode",
		"bus=amqp://SECRET:12/x@localhost#exchange=e":    "percent-encode",
		"bus=sqlserver://SECRET:12#x@localhost":          "percent-encode",
		"bus=ftp://u:SECRET@localhost":                   "scheme",
		"bus=https://localhost#SECRET":                   "name=value",
		"bus=https://localhost#aSECRET==":                "takes timeout, secret",
		"bus=https://localhost#secret=SECRET!":           "base64",
		"bus=https://localhost#token=SECRET&token=b":     "once",
		"bus=https://localhost#timeout=SECRET":           "such as 30s",
		"bus=amqp://u:SECRET@localhost":                  "#exchange=NAME",
		"bus=nats://SECRET@localhost#subject=a.*":        "wildcard",
		"bus=kafka://u:SECRET@localhost#topic=t":         "sasl=",
		"bus=kafka://localhost":                          "#topic=NAME",
		"bus=sqlserver://u:SECRET@localhost?database=db": "#service=NAME",
	} {
		_, err := Configure([]string{setting}, nil)
		require.ErrorContains(t, err, expected, setting)
		assert.NotContains(t, err.Error(), "SECRET", setting)
	}
	_, err := Configure([]string{"bus=http://localhost", "BUS=http://localhost"}, nil)
	assert.ErrorContains(t, err, "twice")
}

func TestReportHidesCredentials(t *testing.T) {
	destination, err := newDestination("bus", "https://user:p%40ss@localhost#token=t0ken")
	require.NoError(t, err)
	assert.EqualError(t, destination.report(failure{error: errors.New("p@ss, user:p%40ss and t0ken"), kind: outage}), "destination bus is unavailable: ***, *** and ***")
}

func FuzzConfigure(f *testing.F) {
	f.Add("amqp://user:", "@localhost/vhost#exchange=e")
	f.Add("sqlserver://user:", "@localhost?database=d#service=s")
	f.Add("kafka://user:", "@localhost#topic=t&sasl=plain")
	f.Fuzz(func(t *testing.T, before, after string) {
		const secret = "Zq7secret"
		if _, err := Configure([]string{"bus=" + before + secret + after}, nil); err != nil && strings.HasSuffix(before, "://user:") && strings.Contains(after, "@") {
			require.NotContains(t, err.Error(), secret)
		}
	})
}

func TestRetryAfter(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for header, expected := range map[string]time.Duration{
		"": 0, "soon": 0, "-5": 0, "90": 90 * time.Second, "99999999999999999999": longestRetryAfter,
		now.Add(time.Minute).Format(http.TimeFormat): time.Minute, now.Add(-time.Minute).Format(http.TimeFormat): 0,
	} {
		assert.Equal(t, expected, retryAfter(header, now), header)
	}
}

func TestSubBatchesKeepEachKeysOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		messages := make([]activation.Message, random.IntN(50))
		for i := range messages {
			messages[i].ID = int64(i + 1)
			if key := random.IntN(6); key > 0 {
				messages[i].OrderingKey = fmt.Sprint(key)
			}
		}
		var flattened []activation.Message
		last := map[string]int64{}
		for _, subBatch := range splitByKeyOrder(messages) {
			inSubBatch := map[string]bool{}
			for _, message := range subBatch {
				if key := message.OrderingKey; key != "" {
					require.False(t, inSubBatch[key])
					require.Greater(t, message.ID, last[key])
					inSubBatch[key], last[key] = true, message.ID
				}
			}
			flattened = append(flattened, subBatch...)
		}
		require.ElementsMatch(t, messages, flattened)
	}
}
