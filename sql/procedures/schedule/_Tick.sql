-- Records what an activator made of one row of broker._DueSchedules, and queues a run if the rules call for one.
-- Of all the activators that read one revision, only the first has any effect.
CREATE OR ALTER PROCEDURE broker._Tick
    @QueueId    int,
    @Revision   bigint,
    @TickAt     datetime2 = NULL, -- The latest tick that is due, if any is.
    @NextTickAt datetime2 = NULL,
    @Problem    nvarchar(1000) = NULL
AS
BEGIN
    SET NOCOUNT, XACT_ABORT ON;
    SET LOCK_TIMEOUT 1000;
    BEGIN TRANSACTION;
    UPDATE broker._Schedules WITH (UPDLOCK)
    SET Revision = Revision + 1, EvaluatedThrough = COALESCE(@TickAt, EvaluatedThrough), NextTickAt = @NextTickAt, Problem = @Problem
    WHERE QueueId = @QueueId AND Revision = @Revision;
    IF @@ROWCOUNT = 1 AND @TickAt IS NOT NULL
    BEGIN
        DECLARE @IsSkipped bit, @TimeToLiveSeconds int, @Body nvarchar(30) = CONCAT(REPLACE(CONVERT(nvarchar(19), @TickAt, 120), N' ', N'T'), N'Z');
        -- A run in progress has taken its message already, and shows only by its lease.
        SELECT @TimeToLiveSeconds = q.TimeToLiveSeconds,
               @IsSkipped = CASE WHEN s.OnMissed = 'SKIP' AND @TickAt < DATEADD(minute, -1, SYSUTCDATETIME()) THEN 1
                                 WHEN s.OnOverlap = 'QUEUE' THEN 0
                                 WHEN EXISTS (SELECT 1 FROM broker._Messages WITH (NOLOCK) WHERE QueueId = @QueueId AND StorageState = 0)
                                   OR EXISTS (SELECT 1 FROM broker._Leases WITH (NOLOCK) WHERE QueueId = @QueueId) THEN 1
                                 ELSE 0 END
        FROM broker._Schedules AS s
        JOIN broker._Queues AS q WITH (NOLOCK) ON q.QueueId = s.QueueId
        WHERE s.QueueId = @QueueId;

        IF @IsSkipped = 1
            UPDATE broker._Schedules SET LastSkippedAt = @TickAt WHERE QueueId = @QueueId;
        ELSE
        BEGIN
            UPDATE broker._Schedules SET LastTickAt = @TickAt WHERE QueueId = @QueueId;
            EXEC broker._InsertMessage @QueueId, N'', NULL, @Body, @TimeToLiveSeconds = @TimeToLiveSeconds;
        END;
    END;
    COMMIT;
END;
