-- Applies a move or a drop to what was committed after it, by a send that was open at the time.
CREATE OR ALTER PROCEDURE broker._AdoptLateMessages
AS
BEGIN
    DECLARE @QueueId int, @ServiceId int, @NewQueueId int, @IsActive bit;
    DECLARE Targets CURSOR LOCAL STATIC FOR SELECT QueueId, ServiceId FROM broker._DueFormerTargets ORDER BY ServiceId DESC;
    OPEN Targets;
    FETCH NEXT FROM Targets INTO @QueueId, @ServiceId;
    WHILE @@FETCH_STATUS = 0
    BEGIN
        SET @NewQueueId = (SELECT QueueId FROM broker._Services WITH (NOLOCK) WHERE ServiceId = @ServiceId);
        -- This search reads the whole queue, so it runs before the queue's lock is taken.
        SET @IsActive = CASE
            WHEN EXISTS (SELECT 1 FROM broker._Messages WITH (NOLOCK)
                         WHERE QueueId = @QueueId AND StorageState <= CASE WHEN @NewQueueId IS NULL THEN 0 ELSE 1 END AND COALESCE(ServiceId, 0) = @ServiceId) THEN 1
            WHEN @ServiceId > 0 AND @NewQueueId IS NULL AND EXISTS (SELECT 1 FROM broker._Endpoints WITH (NOLOCK) WHERE ServiceId = @ServiceId) THEN 1
            ELSE 0 END;

        BEGIN TRANSACTION;
        UPDATE broker._FormerTargets
        SET CheckedAt = SYSUTCDATETIME(), ActiveAt = CASE WHEN @IsActive = 1 THEN SYSUTCDATETIME() ELSE ActiveAt END,
            TransactionId = COALESCE(TransactionId, (SELECT CurrentId FROM broker._TransactionHorizon))
        WHERE QueueId = @QueueId AND ServiceId = @ServiceId AND QueueId IN (SELECT QueueId FROM broker._StableQueues);
        IF @@ROWCOUNT = 1
        BEGIN
            IF @IsActive = 0
                EXEC broker._ForgetFormerTarget @QueueId, @ServiceId;
            ELSE
            BEGIN
                EXEC broker._LockQueue @QueueId;
                IF @NewQueueId IS NULL EXEC broker._CloseTarget @QueueId, @ServiceId, @Wait = 0;
                ELSE IF @NewQueueId IN (SELECT QueueId FROM broker._StableQueues) EXEC broker._MoveMessages @ServiceId, @QueueId, @NewQueueId;
            END;
        END;
        COMMIT;
        FETCH NEXT FROM Targets INTO @QueueId, @ServiceId;
    END;
    CLOSE Targets;
    DEALLOCATE Targets;
END;
