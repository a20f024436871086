-- With @KeepsMessages = 1, waiting and errored messages stay in broker.ErroredMessages, as do those that an open send commits later.
CREATE OR ALTER PROCEDURE broker._DropQueue
    @QueueId       int,
    @Force         bit,
    @KeepsMessages bit = 0
AS
BEGIN
    SET ROWCOUNT 0;
    DECLARE @Name nvarchar(512), @Wrapper nvarchar(700);
    SELECT @Name = Name, @Wrapper = CASE WHEN HandlerKind = 'CALL' THEN broker._WrapperName(Handler) END FROM broker._Queues WHERE QueueId = @QueueId;
    EXEC broker._RequireUnusedQueue @QueueId, @Name;
    IF COALESCE(@Force, 0) = 0 AND @KeepsMessages = 0 AND EXISTS (SELECT 1 FROM broker._Messages WITH (NOLOCK) WHERE QueueId = @QueueId AND StorageState <= 1)
        EXEC broker._Throw 51015, N'Queue ''{1}'' has waiting or errored messages. Let them finish, or pass @Force = 1 to delete them.', @Name;

    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    EXEC broker._LockCatalog;
    -- The catalog may have changed while this waited for the lock.
    IF NOT EXISTS (SELECT 1 FROM broker._Queues WHERE QueueId = @QueueId)
    BEGIN
        COMMIT;
        RETURN;
    END;
    EXEC broker._RequireUnusedQueue @QueueId, @Name;
    DELETE FROM broker._Schedules WHERE QueueId = @QueueId; -- First, so that no tick can follow the messages' removal.
    EXEC broker._InvalidateBatches @QueueId;
    INSERT INTO broker._FormerTargets (QueueId, ServiceId, DroppedName, ActiveAt) VALUES (@QueueId, 0, @Name, SYSUTCDATETIME());
    DELETE FROM broker._UnlockedWatermarks WHERE QueueId = @QueueId;
    -- A late message of a service that has moved is not this queue's to delete.
    DELETE m FROM broker._Messages AS m
    WHERE m.QueueId = @QueueId AND (@Force = 1 OR m.StorageState > 1) AND NOT EXISTS (SELECT 1 FROM broker._Services AS s WHERE s.ServiceId = m.ServiceId);
    DELETE e FROM broker._Errored AS e WHERE e.QueueId = @QueueId AND NOT EXISTS (SELECT 1 FROM broker._Messages AS m WITH (FORCESEEK) WHERE m.MessageId = e.MessageId);
    EXEC broker._CloseTarget @QueueId, 0, @Wait = 1;
    UPDATE broker._Errored SET BlockedPartitionKey = NULL WHERE QueueId = @QueueId;

    -- Readers remove their own rows. The signatures stay for late calls, until broker._ForgetFormerTarget.
    -- No index of broker._Leases starts with QueueId, and a locking scan would wait for the open receives of other queues.
    DELETE l
    FROM (SELECT DISTINCT ReaderId FROM broker._Leases WITH (NOLOCK) WHERE QueueId = @QueueId) AS r
    JOIN broker._Leases AS l WITH (FORCESEEK) ON l.ReaderId = r.ReaderId;
    DELETE FROM broker._DeduplicationKeys WHERE QueueId = @QueueId;
    DELETE FROM broker._Grants WHERE QueueId = @QueueId;
    UPDATE broker._Signatures SET IsCurrent = 0 WHERE QueueId = @QueueId;
    DELETE FROM broker._QueueStates WHERE QueueId = @QueueId;
    DELETE FROM broker._Queues WHERE QueueId = @QueueId;
    EXEC broker._DropRunner @QueueId;
    IF broker._IsWrapper(@Wrapper) = 1 EXEC broker._DropProcedure @Wrapper;
    COMMIT;
END;
