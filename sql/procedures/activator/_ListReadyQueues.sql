-- Lists the queues that have work which no reader holds. It writes nothing and waits for nothing.
CREATE OR ALTER PROCEDURE broker._ListReadyQueues
AS
BEGIN
    DECLARE @UsesSeeks int = (SELECT IsApplied FROM broker._SeekPlanSettings);
    SET NOCOUNT ON;
    DECLARE @Now datetime2 = SYSUTCDATETIME();
    SELECT q.QueueId, q.Name, COALESCE(q.HandlerKind, '') AS HandlerKind, COALESCE(q.Destination, N'') AS Destination,
           COALESCE((SELECT m.TransactionMode FROM broker._TransactionModes AS m WHERE m.QueueId = q.QueueId), '') AS TransactionMode,
           q.HandlerTimeoutSeconds, CAST(CASE WHEN q.ContextKeys IS NULL THEN 0 ELSE 1 END AS bit) AS HasContext,
           q.MaxQueueReaders - (SELECT COUNT(*) FROM broker._Readers AS r WITH (NOLOCK) WHERE r.QueueId = q.QueueId) AS FreeSlots
    FROM broker._ActiveQueues AS q
    WHERE q.QueueId IN (SELECT QueueId FROM broker._UnleasedHeads)
       OR (SELECT TOP (1) 1 FROM broker._ClaimableWatermarks AS t WHERE t.QueueId = q.QueueId AND t.DueAt <= @Now ORDER BY t.DueAt) = 1;
END;
