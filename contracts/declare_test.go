package contracts_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tablebroker/tablebroker/contracts"
	"github.com/tablebroker/tablebroker/conversation"
	"github.com/tablebroker/tablebroker/internal/testdb"
)

func TestEveryPolicyFieldReachesItsSetting(t *testing.T) {
	t.Parallel()
	d := testdb.New(t)
	d.Run("CREATE PROCEDURE dbo.usp_Ship @CustomerId int AS RETURN 0;")
	policy := contracts.Policy{
		OnError: contracts.Skip, ImmediateRetries: new(2), RetryCycles: new(3), RetryDelay: new(3500 * time.Millisecond),
		Backoff: contracts.Exponential, MaxRetryDelay: new(5 * time.Second), DeadLetterQueue: new("Dead"), FailOnReturnCode: new(true),
		TimeToLive: new(6 * time.Second), MaxMessageBytes: new(7000), HandlerTimeout: new(8 * time.Second), BreakAfterFailures: new(9),
		HistoryDays: new(10), ContextKeys: []string{"Tenant"}, MaxBatchSize: new(11),
	}
	require.NoError(t, contracts.Declare(t.Context(), d,
		contracts.Queue{Name: "Dead"},
		contracts.Queue{Name: "Plain", MaxQueueReaders: new(13), Policy: policy, Retention: new(true), Activation: new(false),
			SystemMessages: contracts.DeliverSystemMessages, Deduplication: new(12 * time.Second)},
		contracts.Async{Procedure: "dbo.usp_Ship", MaxQueueReaders: new(13), OrderingParameter: new("@CustomerId"), Policy: policy},
		contracts.Queue{Name: "Plain"},
	))

	const expected = "SKIP 2 3 4 EXPONENTIAL 5 1 6 7000 8 9 10 11 13"
	require.Equal(t, []string{expected, expected}, testdb.Column[string](d, `SELECT CONCAT(OnError, ' ', ImmediateRetries, ' ', RetryCycles, ' ',
    RetryDelaySeconds, ' ', Backoff, ' ', MaxRetryDelaySeconds, ' ', CAST(FailOnReturnCode AS int), ' ', TimeToLiveSeconds, ' ', MaxMessageBytes, ' ',
    HandlerTimeoutSeconds, ' ', BreakAfterFailures, ' ', HistoryDays, ' ', MaxBatchSize, ' ', MaxQueueReaders)
FROM broker._Queues WHERE DeadLetterQueueId IS NOT NULL AND ContextKeys LIKE N'%Tenant%'
    AND (OrderingParameter = N'@CustomerId' OR IsRetentionOn = 1 AND IsActivationOn = 0 AND SystemMessages = 'DELIVER' AND DeduplicationSeconds = 12);`))
}

func TestNilKeepsAListAndEmptyClearsIt(t *testing.T) {
	t.Parallel()
	d := testdb.New(t)
	const odd = "a, [b]"
	accepted := func(service contracts.Service) []string {
		require.NoError(t, contracts.Declare(t.Context(), d, service))
		return testdb.Column[string](d, "SELECT ContractName FROM broker.ServiceContracts WHERE ServiceName = N'S';")
	}
	require.NoError(t, contracts.Declare(t.Context(), d,
		contracts.MessageType{Name: odd}, contracts.Contract{Name: odd, SentByAny: []string{odd}}, contracts.Queue{Name: "Q"}))

	require.Equal(t, []string{odd}, accepted(contracts.Service{Name: "S", Queue: "Q", Contracts: []string{odd}}))
	require.Equal(t, []string{odd}, accepted(contracts.Service{Name: "S"}))
	require.Empty(t, accepted(contracts.Service{Name: "S", Contracts: []string{}}))
}

func TestDropRefusesWhatIsInUseUnlessForced(t *testing.T) {
	t.Parallel()
	d := testdb.New(t)
	objects := []contracts.Object{
		contracts.MessageType{Name: "M"},
		contracts.Contract{Name: "C", SentByInitiator: []string{"M"}},
		contracts.Queue{Name: "Q"},
		contracts.Service{Name: "S", Queue: "Q", Contracts: []string{"C"}},
		contracts.Priority{Name: "P", Contract: new("C"), LocalService: new("S"), RemoteService: new(""), Level: 9},
	}
	require.NoError(t, contracts.Declare(t.Context(), d, objects...))
	handle, err := conversation.Begin(t.Context(), d, conversation.Dialog{From: "S", To: "S", Contract: "C"})
	require.NoError(t, err)
	require.Equal(t, 9, testdb.Value[int](d, "SELECT Priority FROM broker.ConversationEndpoints WHERE ConversationHandle = @p1;", handle))
	slices.Reverse(objects)

	require.ErrorIs(t, contracts.Drop(t.Context(), d, objects...), contracts.ErrInUse)
	require.NoError(t, contracts.ForceDrop(t.Context(), d, objects...))
	require.NoError(t, contracts.Drop(t.Context(), d, objects...))

	require.Zero(t, testdb.Value[int](d, "SELECT COUNT(*) FROM broker.Queues;"))
	require.ErrorIs(t, contracts.Drop(t.Context(), d, contracts.MessageType{Name: contracts.Default}), contracts.ErrBuiltIn)
	require.ErrorIs(t, contracts.Declare(t.Context(), d, contracts.Async{Procedure: "dbo.None"}), contracts.ErrUnknownProcedure)
}
