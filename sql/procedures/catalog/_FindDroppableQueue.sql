-- @QueueId is NULL if there is no such queue. A queue of an async procedure or of a schedule is refused.
CREATE OR ALTER PROCEDURE broker._FindDroppableQueue
    @Name    nvarchar(max),
    @QueueId int OUTPUT
AS
BEGIN
    DECLARE @Kind varchar(10);
    SELECT @QueueId = QueueId, @Kind = HandlerKind FROM broker._Queues WHERE Name = @Name;
    IF @Kind = 'CALL' EXEC broker._Throw 51015, N'Queue ''{1}'' carries the calls of an async procedure. Drop it with broker.DropAsync.', @Name;
    EXEC broker._RequireUnscheduled @QueueId;
END;
