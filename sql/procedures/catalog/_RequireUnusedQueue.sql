CREATE OR ALTER PROCEDURE broker._RequireUnusedQueue
    @QueueId int,
    @Name    nvarchar(512)
AS
BEGIN
    DECLARE @User nvarchar(600) = (SELECT TOP (1) Name FROM broker._Services WHERE QueueId = @QueueId);
    IF @User IS NOT NULL EXEC broker._Throw 51015, N'Queue ''{1}'' is used by service ''{2}''. Move or drop that first.', @Name, @User;
    SET @User = (SELECT TOP (1) Name FROM broker._Queues WHERE DeadLetterQueueId = @QueueId);
    IF @User IS NOT NULL EXEC broker._Throw 51015, N'Queue ''{1}'' takes the dead letters of queue ''{2}''. Change or drop that first.', @Name, @User;
END;
