-- Frees a reader's slot and leases, after any work that the server is still running for it.
CREATE OR ALTER PROCEDURE broker._StopReader
    @QueueId  int,
    @ReaderId bigint
AS
BEGIN
    DECLARE @UsesSeeks int = (SELECT IsApplied FROM broker._SeekPlanSettings);
    SET NOCOUNT, XACT_ABORT ON;
    DECLARE @FencingToken bigint, @RunningMessageId bigint;
    BEGIN TRANSACTION;
    EXEC broker._LockReader @QueueId, @ReaderId, @FencingToken OUTPUT, @RunningMessageId OUTPUT;
    IF @RunningMessageId IS NOT NULL
        EXEC broker._RecordBatchFailure @QueueId, @ReaderId, @FencingToken, 'INTERRUPTED', @ErrorMessage = N'Its activator was stopped.';
    IF EXISTS (SELECT 1 FROM broker._ReceivedMessages WITH (NOLOCK) WHERE ReaderId = @ReaderId)
        EXEC broker._MoveReceivedToErrored @ReaderId, 1, NULL, N'The outcome is unknown: the activator stopped, or lost its connection.';
    EXEC broker._LockQueue @QueueId;
    EXEC broker._ReleaseLeases @ReaderId;
    DELETE FROM broker._Readers WHERE QueueId = @QueueId AND ReaderId = @ReaderId;
    COMMIT;
END;
