-- Gives a move or a drop sole use of a queue's messages until its transaction ends.
CREATE OR ALTER PROCEDURE broker._InvalidateBatches
    @QueueId int
AS
BEGIN
    DECLARE @IsIdle bit, @Queue nvarchar(512) = (SELECT Name FROM broker._Queues WHERE QueueId = @QueueId);
    EXEC broker._StopClaims @QueueId, 30000, @IsIdle OUTPUT;
    IF @IsIdle = 0
        EXEC broker._Throw 51015, N'Queue ''{1}'' has a handler that did not finish within 30 seconds. Pause the queue, let the handler finish, and try again.', @Queue;
    -- The leases that remain are those of expired readers, which must not resume their batches.
    UPDATE r SET FencingToken = FencingToken + 2
    FROM (SELECT DISTINCT ReaderId FROM broker._ReaderLeases WHERE QueueId = @QueueId AND SessionId <> @@SPID) AS l
    JOIN broker._Readers AS r WITH (FORCESEEK, UPDLOCK) ON r.QueueId = @QueueId AND r.ReaderId = l.ReaderId;
END;
