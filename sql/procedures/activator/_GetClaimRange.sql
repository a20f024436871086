-- Finds where a run of up to @Size unordered messages that starts at @From ends, and how many it has.
CREATE OR ALTER PROCEDURE broker._GetClaimRange
    @QueueId int,
    @Size    int,
    @Readers int,
    @From    bigint,
    @To      bigint OUTPUT,
    @Count   int OUTPUT
AS
BEGIN
    DECLARE @Limit int, @Window int = @Size * CASE WHEN @Readers < 16 THEN @Readers ELSE 16 END,
            @Before bigint = COALESCE((SELECT MIN(FromPosition) FROM broker._Leases WITH (NOLOCK)
                                       WHERE QueueId = @QueueId AND GroupKey = N'' AND FromPosition > @From), 9000000000000000000);
    -- Leave the other readers their share of a short backlog.
    IF @Readers > 1
        SELECT @Size = CASE WHEN COUNT(*) < @Window THEN (COUNT(*) + @Readers - 1) / @Readers ELSE @Size END
        FROM (SELECT TOP (@Window) Position FROM broker._Messages WITH (FORCESEEK, NOLOCK)
              WHERE QueueId = @QueueId AND StorageState = 0 AND PartitionKey = N'' AND Position >= @From ORDER BY Position) AS Waiting;

    WHILE @Size > 1
    BEGIN
        SELECT @Count = COUNT(*), @To = MAX(Position), @Limit = MIN(COALESCE(BatchLimit, @Size))
        FROM (SELECT TOP (@Size) Position, BatchLimit FROM broker._Messages WITH (FORCESEEK, READPAST, READCOMMITTEDLOCK)
              WHERE QueueId = @QueueId AND StorageState = 0 AND PartitionKey = N'' AND Position >= @From AND Position < @Before ORDER BY Position) AS Run;
        IF @Count = 0 OR @Count <= @Limit RETURN;
        SET @Size = @Limit;
    END;
    SELECT @Count = 1, @To = @From;
END;
