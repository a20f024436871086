-- When PostgreSQL last saw no watermarks, it plans a join on their key as a scan for each partition. It cannot do that with a row's address.
CREATE OR ALTER PROCEDURE broker._DeleteLeasedWatermarks
    @ReaderId bigint
AS
BEGIN
    DELETE t
    FROM broker._Leases AS l
    CROSS APPLY (SELECT TOP (2147483647) k.ctid AS Address FROM broker._PartitionWatermarks AS k
                 WHERE k.QueueId = l.QueueId AND k.PartitionKey = l.PartitionKey AND k.LastPosition BETWEEN COALESCE(l.ToPosition, 0) AND l.LastPosition
                   AND CASE WHEN k.xmax = 0 OR k.xmax = k.xmin THEN 0 ELSE broker._IsOpenTransaction(CAST(CAST(k.xmax AS text) AS bigint)) END = 0
                 ORDER BY k.LastPosition) AS Taken
    JOIN broker._PartitionWatermarks AS t ON t.ctid = Taken.Address
    WHERE l.ReaderId = @ReaderId AND l.FromPosition IS NULL;
END;
