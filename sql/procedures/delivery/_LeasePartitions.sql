-- Completes a reader's new partition leases: merges each partition's watermarks, and sets a range of up to @Quota messages.
-- The range ends before the first message that is not ready.
CREATE OR ALTER PROCEDURE broker._LeasePartitions
    @ReaderId bigint,
    @Quota    int
AS
BEGIN
    DECLARE @Now datetime2 = SYSUTCDATETIME();
    UPDATE l
    SET LastPosition = (SELECT TOP (1) CASE WHEN t.AwaitsAdoption = 0 THEN t.LastPosition END FROM broker._Watermarks AS t
                        WHERE t.QueueId = l.QueueId AND t.PartitionKey = l.PartitionKey ORDER BY t.LastPosition DESC),
        ToPosition = CASE WHEN l.Handle IS NOT NULL THEN
                         (SELECT TOP (1) t.LastPosition FROM broker._PartitionWatermarks AS t WITH (FORCESEEK, READPAST, READCOMMITTEDLOCK)
                          WHERE t.QueueId = l.QueueId AND t.PartitionKey = l.PartitionKey AND t.LastPosition < 0 ORDER BY t.LastPosition) END
    FROM broker._Leases AS l WITH (FORCESEEK)
    WHERE l.ReaderId = @ReaderId AND l.FromPosition IS NULL;

    EXEC broker._DeleteLeasedWatermarks @ReaderId;

    -- Read after the watermarks are gone, so that whatever a deleted one announced is seen. An Error or timer that is not
    -- yet committed lies at the front of its partition and must not be waited for, so ToPosition first notes where to start:
    -- at the first that has a committed watermark, or can be read at once.
    UPDATE l
    SET ToPosition = COALESCE(
                     (SELECT TOP (1) m.Position FROM broker._Messages AS m WITH (FORCESEEK, READPAST, READCOMMITTEDLOCK)
                      WHERE m.QueueId = l.QueueId AND m.StorageState = 0 AND m.PartitionKey = l.PartitionKey AND m.Position < COALESCE(l.ToPosition, 0)
                      ORDER BY m.Position), l.ToPosition)
    FROM broker._Leases AS l WITH (FORCESEEK)
    WHERE l.ReaderId = @ReaderId AND l.FromPosition IS NULL AND l.Handle IS NOT NULL;

    UPDATE l
    SET FromPosition = (SELECT TOP (1) m.Position FROM broker._Messages AS m WITH (FORCESEEK, READCOMMITTEDLOCK)
                        WHERE m.QueueId = l.QueueId AND m.StorageState = 0 AND m.PartitionKey = l.PartitionKey
                          AND m.Position BETWEEN COALESCE(l.ToPosition, 0) AND l.LastPosition ORDER BY m.Position),
        ToPosition = (SELECT CASE WHEN MAX(w.IsBlocked) = 0 THEN MAX(w.Position)
                                  ELSE MIN(CASE WHEN w.IsBlocked = 1 THEN w.Position - 1 ELSE w.LastPosition END) END
                      FROM (SELECT TOP (@Quota) m.Position, l.LastPosition, CASE WHEN m.ReadyAt > @Now THEN 1 ELSE 0 END AS IsBlocked
                            FROM broker._QueuedMessages AS m WITH (FORCESEEK, READCOMMITTEDLOCK)
                            WHERE m.QueueId = l.QueueId AND m.PartitionKey = l.PartitionKey
                              AND m.Position BETWEEN COALESCE(l.ToPosition, 0) AND l.LastPosition
                            ORDER BY m.Position) AS w)
    FROM broker._Leases AS l WITH (FORCESEEK)
    WHERE l.ReaderId = @ReaderId AND l.FromPosition IS NULL;
END;
