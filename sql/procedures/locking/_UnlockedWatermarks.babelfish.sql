CREATE OR ALTER VIEW broker._UnlockedWatermarks
AS
SELECT QueueId, PartitionKey, LastPosition, DispatchOrder, Priority, DueAt, Handle
FROM broker._PartitionWatermarks
WHERE CASE WHEN xmax = 0 OR xmax = xmin THEN 0 ELSE broker._IsOpenTransaction(CAST(CAST(xmax AS text) AS bigint)) END = 0;
