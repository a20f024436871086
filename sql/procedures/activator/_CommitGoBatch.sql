-- Ends and commits a Go handler's batch in one request, so that the queue's lock is never held while the server waits for the activator.
CREATE OR ALTER PROCEDURE broker._CommitGoBatch
    @QueueId      int,
    @ReaderId     bigint,
    @FencingToken bigint,
    @MaxBatchSize int,
    @HandledCount int,
    @ElapsedMs    int,
    @ClaimedCount int OUTPUT
AS
BEGIN
    SET NOCOUNT, XACT_ABORT ON;
    EXEC broker._EndBatch @QueueId, @ReaderId, @FencingToken, @MaxBatchSize, @HandledCount, @ElapsedMs, @ClaimedCount OUTPUT;
    COMMIT;
    COMMIT;
    -- A procedure must return with the @@TRANCOUNT that it was called with. The activator rolls this empty transaction back.
    BEGIN TRANSACTION;
    BEGIN TRANSACTION;
END;
