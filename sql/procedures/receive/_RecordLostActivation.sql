-- Follows the loss of a connection that ran a procedure that receives for itself. What it had received went with the session, but
-- a message that breaks the connection is back at the front of the queue, so that one is given the interruption.
CREATE OR ALTER PROCEDURE broker._RecordLostActivation
    @QueueId      int,
    @ReaderId     bigint,
    @ErrorMessage nvarchar(4000)
AS
BEGIN
    DECLARE @UsesSeeks int = (SELECT IsApplied FROM broker._SeekPlanSettings);
    SET NOCOUNT, XACT_ABORT ON;
    DECLARE @Position bigint, @LeaseId bigint, @ClaimedCount int = 0, @MessageId bigint, @Outcome varchar(10);
    EXEC broker._NextPosition @Position OUTPUT, @LeaseId OUTPUT;
    SET @LeaseId = -@LeaseId;
    BEGIN TRANSACTION;
    -- This waits for the server to roll the lost session back.
    EXEC broker._LockReader @QueueId, @ReaderId;
    EXEC broker._LeaseReceivable @QueueId, 1, NULL, NULL, 0, @LeaseId, @ClaimedCount OUTPUT;
    IF @ClaimedCount > 0
    BEGIN
        SELECT TOP (1) @MessageId = MessageId FROM broker._LeasedMessages WHERE ReaderId = @LeaseId ORDER BY Position;
        EXEC broker._RecordFailedAttempt @MessageId, 'INTERRUPTED', NULL, @ErrorMessage, NULL, NULL, @Outcome OUTPUT;
        EXEC broker._ReleaseLeases @LeaseId;
    END;
    COMMIT;
END;
