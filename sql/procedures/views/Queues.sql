CREATE OR ALTER VIEW broker.Queues
AS
SELECT q.QueueId, q.Name, q.HandlerKind, q.Handler AS ProcedureName, q.Destination, q.MaxQueueReaders,
       CAST(CASE WHEN q.DisabledAt IS NULL THEN 1 ELSE 0 END AS bit) AS Status, q.IsRetentionOn AS Retention, q.IsActivationOn AS Activation,
       q.SystemMessages, q.OnError, q.ImmediateRetries, q.RetryCycles, q.RetryDelaySeconds, q.Backoff, q.MaxRetryDelaySeconds,
       d.Name AS DeadLetterQueue, q.FailOnReturnCode, q.TimeToLiveSeconds, q.MaxMessageBytes, q.HandlerTimeoutSeconds, q.BreakAfterFailures,
       q.HistoryDays, q.DeclaredContextKeys AS ContextKeys, q.MaxBatchSize, q.DeduplicationSeconds, q.OrderingParameter, q.SurviveRollback, q.AllowActivatorContext,
       q.TransactionMode, m.TransactionMode AS EffectiveTransactionMode, m.Reason AS TransactionModeReason, q.ContextKeys AS EffectiveContextKeys
FROM broker._Queues AS q WITH (NOLOCK)
LEFT JOIN broker._TransactionModes AS m ON m.QueueId = q.QueueId
LEFT JOIN broker._Queues AS d WITH (NOLOCK) ON d.QueueId = q.DeadLetterQueueId;
