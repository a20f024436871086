-- Checks a receive's arguments before any transaction is begun, so that a mistake dooms nothing.
CREATE OR ALTER PROCEDURE broker._CheckReceive
    @Queue     nvarchar(max),
    @Handle    uniqueidentifier,
    @GroupId   uniqueidentifier,
    @TimeoutMs int,
    @QueueId   int OUTPUT
AS
BEGIN
    IF XACT_STATE() = -1 EXEC broker._RequireWritable;
    EXEC broker._FindQueue @Queue, @QueueId OUTPUT;
    IF USER_NAME() <> N'dbo' EXEC broker._Authorize @QueueId, 'RECEIVE';
    IF @TimeoutMs < -1 THROW 51001, N'@TimeoutMs must be 0 or more, or -1 to wait for ever.', 1;
    IF @Handle IS NOT NULL AND @GroupId IS NOT NULL THROW 51001, N'Filter by a conversation handle or by a group, not by both.', 1;
    IF @Handle IS NOT NULL EXEC broker._RequireOnQueue @Handle, @QueueId;
    EXEC broker._RequireReceivable @QueueId, @Queue;
    IF @@TRANCOUNT = 0 AND CAST(SESSION_CONTEXT(N'broker.QueueId') AS int) = @QueueId EXEC broker._BeginAutocommitReceive;
END;
