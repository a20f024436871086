-- Takes the catalog's lock, and creates the queue with default settings if it is new.
CREATE OR ALTER PROCEDURE broker._EnsureQueue
    @Name                  nvarchar(512),
    @QueueId               int OUTPUT,
    @HandlerTimeoutSeconds int = 600
AS
BEGIN
    EXEC broker._LockCatalog;
    SET @QueueId = (SELECT QueueId FROM broker._Queues WHERE Name = @Name);
    IF @QueueId IS NOT NULL
    BEGIN
        -- If the caller's transaction may stay open, a batch that is already claimed gets a second to finish before its runner is locked.
        DECLARE @TimeoutMs int = CASE WHEN @@TRANCOUNT > 1 THEN 1000 ELSE 0 END;
        EXEC broker._StopClaims @QueueId, @TimeoutMs;
        RETURN;
    END;

    -- A queue that was dropped gets its id back, and with it the messages that outlived the drop.
    SET @QueueId = (SELECT QueueId FROM broker._FormerTargets WHERE ServiceId = 0 AND DroppedName = @Name);
    DELETE FROM broker._FormerTargets WHERE QueueId = @QueueId AND ServiceId = 0;
    IF @@ROWCOUNT = 1
        EXEC broker._StopClaims @QueueId, 0;
    ELSE
    BEGIN
        SET @QueueId = NEXT VALUE FOR broker._ObjectIds;
        INSERT INTO broker._QueueLocks (QueueId, LockKind, SessionId) VALUES (@QueueId, 'CLAIM', NULL), (@QueueId, 'DEFINITION', @@SPID);
    END;
    INSERT INTO broker._Queues (QueueId, Name, HandlerTimeoutSeconds) VALUES (@QueueId, @Name, @HandlerTimeoutSeconds);
    INSERT INTO broker._QueueStates (QueueId) VALUES (@QueueId);
END;
