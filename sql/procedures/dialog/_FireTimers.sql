-- Turns due timers, lifetimes and pending ends into messages. Groups that others have locked are left for later.
-- The filters let a Receive fire its own, so that they work without an activator.
CREATE OR ALTER PROCEDURE broker._FireTimers
    @Limit       int,
    @OnlyQueueId int = NULL,
    @OnlyGroupId uniqueidentifier = NULL,
    @FiredCount  int = NULL OUTPUT
AS
BEGIN
    DECLARE @Handle uniqueidentifier, @IsLifetime bit, @QueueId int, @GroupKey nvarchar(402), @IsGranted bit, @Now datetime2 = SYSUTCDATETIME(),
            @SkippedCount int, @PageCount int;
    SET @FiredCount = 0;
    IF NOT EXISTS (SELECT 1 FROM broker._Timers WITH (NOLOCK) WHERE DueAt <= @Now) AND NOT EXISTS (SELECT 1 FROM broker._PendingEnds WITH (NOLOCK)) RETURN;
    IF EXISTS (SELECT 1 FROM broker._PendingEnds WITH (NOLOCK)) EXEC broker._CompletePendingEnds @Limit, @OnlyQueueId, @OnlyGroupId;

    SELECT @SkippedCount = 0, @PageCount = 1000;
    WHILE @PageCount = 1000 AND @FiredCount < @Limit
    BEGIN
        DECLARE Due CURSOR LOCAL STATIC FOR
            SELECT t.Handle, t.IsLifetime, s.QueueId, CAST(e.GroupId AS nvarchar(36))
            FROM broker._Timers AS t WITH (NOLOCK)
            LEFT JOIN broker._Endpoints AS e WITH (NOLOCK) ON e.Handle BETWEEN t.Handle AND t.Handle
            LEFT JOIN broker._Services AS s WITH (NOLOCK) ON s.ServiceId = e.ServiceId
            WHERE t.DueAt <= @Now AND (@OnlyQueueId IS NULL OR s.QueueId = @OnlyQueueId) AND (@OnlyGroupId IS NULL OR e.GroupId = @OnlyGroupId)
              AND (s.QueueId IS NULL OR s.QueueId IN (SELECT QueueId FROM broker._StableQueues))
            ORDER BY t.DueAt OFFSET @SkippedCount ROWS FETCH NEXT 1000 ROWS ONLY;
        OPEN Due;
        SET @PageCount = 0;
        FETCH NEXT FROM Due INTO @Handle, @IsLifetime, @QueueId, @GroupKey;
        WHILE @@FETCH_STATUS = 0 AND @FiredCount < @Limit
        BEGIN
            SELECT @PageCount = @PageCount + 1, @SkippedCount = @SkippedCount + 1;
            BEGIN TRANSACTION;
            EXEC broker._LockGroup @QueueId, @GroupKey, 0, @IsGranted OUTPUT;
            IF @IsGranted = 1
            BEGIN
                DELETE FROM broker._Timers WITH (READPAST, READCOMMITTEDLOCK) WHERE Handle = @Handle AND IsLifetime = @IsLifetime AND DueAt <= @Now;
                IF @@ROWCOUNT = 1
                BEGIN
                    SELECT @FiredCount = @FiredCount + 1, @SkippedCount = @SkippedCount - 1;
                    IF @IsLifetime = 0
                        EXEC broker._Notify @Handle, 5, -2;
                    ELSE IF EXISTS (SELECT 1 FROM broker._Endpoints WITH (NOLOCK) WHERE Handle = @Handle AND State IN ('SO', 'CO'))
                        EXEC broker._Notify @Handle, 1, -1, -8489, N'The dialog''s lifetime has run out.';
                END;
            END;
            COMMIT;
            FETCH NEXT FROM Due INTO @Handle, @IsLifetime, @QueueId, @GroupKey;
        END;
        CLOSE Due;
        DEALLOCATE Due;
    END;
END;
