-- Frees the slot of a reader whose activator has gone silent. If the server is still running its handler,
-- this fails after a second, to be tried again.
CREATE OR ALTER PROCEDURE broker._TakeOver
    @QueueId  int,
    @ReaderId bigint
AS
BEGIN
    SET NOCOUNT, XACT_ABORT ON;
    SET LOCK_TIMEOUT 1000;
    DECLARE @FencingToken bigint;
    BEGIN TRANSACTION;
    EXEC broker._LockReader @QueueId, @ReaderId, @FencingToken OUTPUT;
    IF EXISTS (SELECT 1 FROM broker._ExpiredReaders WHERE QueueId = @QueueId AND ReaderId = @ReaderId)
    BEGIN
        EXEC broker._RecordBatchFailure @QueueId, @ReaderId, @FencingToken, 'INTERRUPTED', @ErrorMessage = N'Its activator stopped sending heartbeats.';
        EXEC broker._StopReader @QueueId, @ReaderId;
    END
    ELSE
        -- Its activator is back, and goes on with the token that it has.
        UPDATE broker._Readers SET FencingToken = FencingToken - 1 WHERE QueueId = @QueueId AND ReaderId = @ReaderId;
    COMMIT;
END;
