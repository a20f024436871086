-- What a runner reads once for each batch. A queue has no row while its procedure differs from the version that was analysed.
CREATE OR ALTER VIEW broker._RunnerSettings
AS
SELECT m.QueueId, m.TransactionMode, m.HandlerVersion, m.ChangesSession,
       CASE WHEN m.ContextKeys IS NULL THEN 0 ELSE 1 END AS HasContext,
       CASE WHEN m.ContextKeys IS NULL AND m.IsRetentionOn = 0 AND m.HistoryDays = 0 THEN 1 ELSE 0 END AS IsPlain,
       CASE WHEN s.TracksMessagesUntil > SYSUTCDATETIME() THEN 1 ELSE 0 END AS TracksMessages
FROM broker._TransactionModes AS m
JOIN broker._QueueStates AS s WITH (NOLOCK) ON s.QueueId = m.QueueId
WHERE m.HandlerVersion = (SELECT v.Version FROM broker._HandlerVersions AS v WHERE v.QueueId = m.QueueId);
