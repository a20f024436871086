-- Takes the received messages out of the queue and ends the lease. The group stays locked.
CREATE OR ALTER PROCEDURE broker._FinishReceive
    @QueueId    int,
    @ReaderId   bigint,
    @MessageIds nvarchar(max),
    @FirstId    bigint,
    @Count      int
AS
BEGIN
    DECLARE @Consumed int;
    IF CAST(SESSION_CONTEXT(N'broker.QueueId') AS int) = @QueueId EXEC broker._AfterActivatedReceive @QueueId, @MessageIds, @FirstId, @Count;
    EXEC broker._RemoveHandledMessages @QueueId, @MessageIds, @Consumed OUTPUT;
    IF @Consumed <> @Count THROW 51021, N'The queue was changed while this receive ran. Run the transaction again.', 1;
    EXEC broker._ReleaseLeases @ReaderId;
END;
