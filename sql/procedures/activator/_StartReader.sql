-- Gives a reader one of the queue's slots, if one is free and would not be taken over at once. Safe to repeat after a lost reply.
CREATE OR ALTER PROCEDURE broker._StartReader
    @QueueId     int,
    @ReaderId    bigint,
    @ActivatorId bigint,
    @IsStarted   bit OUTPUT
AS
BEGIN
    DECLARE @UsesSeeks int = (SELECT IsApplied FROM broker._SeekPlanSettings);
    SET NOCOUNT, XACT_ABORT ON;
    IF broker._IsBabelfish() = 1 EXEC broker._CompileClaimProcedures;
    BEGIN TRANSACTION;
    EXEC broker._LockQueue @QueueId;
    -- Readers come and go only under the queue's lock, so this count is exact.
    INSERT INTO broker._Readers (QueueId, ReaderId, ActivatorId, FencingToken)
    SELECT q.QueueId, @ReaderId, @ActivatorId, 0
    FROM broker._ActiveQueues AS q
    WHERE q.QueueId = @QueueId
      AND EXISTS (SELECT 1 FROM broker._Activators WITH (NOLOCK) WHERE ActivatorId = @ActivatorId AND LeaseExpiresAt > SYSUTCDATETIME())
      AND q.MaxQueueReaders > (SELECT COUNT(*) FROM broker._Readers WITH (FORCESEEK, NOLOCK) WHERE QueueId = @QueueId)
      AND NOT EXISTS (SELECT 1 FROM broker._Readers WITH (NOLOCK) WHERE QueueId = @QueueId AND ReaderId = @ReaderId);
    SET @IsStarted = (SELECT COUNT(*) FROM broker._Readers WITH (NOLOCK) WHERE QueueId = @QueueId AND ReaderId = @ReaderId);
    COMMIT;
END;
