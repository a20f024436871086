-- Finds whether the server has finished a reader's batch or call, with no permission to see other sessions.
CREATE OR ALTER PROCEDURE broker._CheckRunner
    @QueueId    int,
    @ReaderId   bigint,
    @IsFinished bit OUTPUT
AS
BEGIN
    EXEC broker._DetectEndedCall @QueueId, @ReaderId;
    SET @IsFinished = CASE WHEN EXISTS (SELECT 1 FROM broker._Readers WITH (NOLOCK) WHERE QueueId = @QueueId AND ReaderId = @ReaderId) THEN 0 ELSE 1 END;
    -- A running batch has the row locked, so READPAST skips it. A running call holds the application lock.
    SELECT @IsFinished = CASE WHEN HasCallEnded = 1 OR APPLOCK_TEST(N'public', CONCAT(N'broker call ', @ReaderId), 'Exclusive', 'Session') = 1 THEN 1 ELSE 0 END
    FROM broker._Readers WITH (UPDLOCK, READPAST, READCOMMITTEDLOCK) WHERE QueueId = @QueueId AND ReaderId = @ReaderId;
END;
