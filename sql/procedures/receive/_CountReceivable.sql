-- Moves the expired messages of a receive's lease to errored, and counts the rest. An empty lease is released.
CREATE OR ALTER PROCEDURE broker._CountReceivable
    @ReaderId     bigint,
    @ClaimedCount int OUTPUT
AS
BEGIN
    DECLARE @HasExpired int, @ExpiredIds nvarchar(max), @Now datetime2 = SYSUTCDATETIME();
    WHILE 1 = 1
    BEGIN
        SELECT @ClaimedCount = COUNT(*), @HasExpired = MAX(CASE WHEN ExpiresAt <= @Now THEN 1 ELSE 0 END)
        FROM broker._LeasedMessages WHERE ReaderId = @ReaderId;
        IF COALESCE(@HasExpired, 0) = 0 BREAK;
        -- The group's lock covers all of an ordered partition, so its expired messages go 1,000 at a time.
        SELECT @ExpiredIds = STRING_AGG(CAST(m.MessageId AS nvarchar(max)), N',') WITHIN GROUP (ORDER BY m.MessageId)
        FROM broker._Leases AS l WITH (NOLOCK)
        CROSS APPLY (SELECT TOP (1000) MessageId FROM broker._Messages WITH (FORCESEEK, NOLOCK)
                     WHERE QueueId = l.QueueId AND StorageState = 0 AND PartitionKey = l.PartitionKey
                       AND Position BETWEEN l.FromPosition AND COALESCE(l.LastPosition, l.ToPosition) AND ExpiresAt <= @Now
                     ORDER BY Position) AS m
        WHERE l.ReaderId = @ReaderId;
        EXEC broker._Expire @ExpiredIds;
    END;
    IF @ClaimedCount = 0 EXEC broker._ReleaseLeases @ReaderId;
END;
