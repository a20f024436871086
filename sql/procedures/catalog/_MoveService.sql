-- Moves a service and its messages to another queue. Housekeeping adopts what an open send commits to the old one.
CREATE OR ALTER PROCEDURE broker._MoveService
    @ServiceId   int,
    @FromQueueId int,
    @ToQueueId   int
AS
BEGIN
    EXEC broker._InvalidateBatches @FromQueueId;
    EXEC broker._StopClaims @ToQueueId, 1000;
    -- Wait for open sends on the service's existing dialogs. FarServiceId has no index, and a locking scan would wait for every dialog.
    UPDATE e SET SessionId = @@SPID
    FROM (SELECT Handle FROM broker._Endpoints WITH (NOLOCK) WHERE FarServiceId = @ServiceId) AS Senders
    JOIN broker._Endpoints AS e WITH (FORCESEEK, UPDLOCK) ON e.Handle BETWEEN Senders.Handle AND Senders.Handle;
    -- Wait for open receives too: after a rollback, their messages must still come first.
    UPDATE broker._Messages WITH (UPDLOCK) SET Attempts = Attempts WHERE QueueId = @FromQueueId AND StorageState <= 1 AND PartitionKey > N'' AND ServiceId = @ServiceId;
    UPDATE broker._Services SET QueueId = @ToQueueId WHERE ServiceId = @ServiceId;
    DELETE FROM broker._FormerTargets WHERE QueueId = @ToQueueId AND ServiceId = @ServiceId;
    INSERT INTO broker._FormerTargets (QueueId, ServiceId, ActiveAt) VALUES (@FromQueueId, @ServiceId, SYSUTCDATETIME());
    EXEC broker._MoveMessages @ServiceId, @FromQueueId, @ToQueueId, @IncludesLeased = 1;
END;
