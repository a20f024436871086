-- What the activator may lease. It skips an endpoint that another transaction has locked, because the handler's reply would wait for it.
CREATE OR ALTER VIEW broker._ClaimableWatermarks
AS
SELECT t.QueueId, t.PartitionKey, t.DispatchOrder, t.Priority, t.DueAt, t.Handle, t.GroupKey
FROM broker._UnleasedWatermarks AS t
WHERE t.Handle IS NULL
   OR (SELECT TOP (1) 1 FROM broker._UnlockedEndpoints AS e WHERE e.Handle = t.Handle) = 1
   OR (SELECT TOP (1) 1 FROM broker._Endpoints AS e WITH (NOLOCK) WHERE e.Handle = t.Handle) IS NULL;
