-- Deletes the watermarks that a reader's new leases have merged.
CREATE OR ALTER PROCEDURE broker._DeleteLeasedWatermarks
    @ReaderId bigint
AS
BEGIN
    DELETE t
    FROM broker._Leases AS l WITH (NOLOCK)
    JOIN broker._PartitionWatermarks AS t WITH (FORCESEEK, READPAST, READCOMMITTEDLOCK)
        ON t.QueueId = l.QueueId AND t.PartitionKey = l.PartitionKey AND t.LastPosition BETWEEN COALESCE(l.ToPosition, 0) AND l.LastPosition
    WHERE l.ReaderId = @ReaderId AND l.FromPosition IS NULL;
END;
