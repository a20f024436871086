-- Finds the message that made a rolled-back batch fail. If that is not known, @MessageId is NULL and the batch is split,
-- the more finely the more a repeat of the failure costs.
CREATE OR ALTER PROCEDURE broker._FindFailedMessage
    @QueueId          int,
    @ReaderId         bigint,
    @Cause            varchar(20),
    @ErrorNumber      int,
    @TrackedMessageId bigint, -- What the runner noted in the session.
    @MessageId        bigint OUTPUT, -- What the activator knows.
    @Outcome          varchar(10) OUTPUT
AS
BEGIN
    IF @MessageId IS NULL AND @TrackedMessageId IS NOT NULL
        SET @MessageId = (SELECT MessageId FROM broker._LeasedMessages WHERE ReaderId = @ReaderId AND MessageId = @TrackedMessageId);
    -- Any message of a batch can be the victim of a deadlock that the others caused.
    IF @Cause = 'INTERRUPTED' SET @MessageId = NULL;
    -- Outside a message's call, these two numbers are the runner's own signals.
    IF @MessageId IS NOT NULL OR @ErrorNumber IN (51201, 51202) RETURN;

    DECLARE @Count int;
    SELECT @Count = COUNT(*), @MessageId = MIN(MessageId) FROM broker._LeasedMessages WHERE ReaderId = @ReaderId;
    IF @Count <= 1 AND NOT EXISTS (SELECT 1 FROM broker._Leases WITH (NOLOCK) WHERE ReaderId = @ReaderId AND PartitionKey = N'' AND ToPosition > FromPosition)
        RETURN;

    SELECT @MessageId = NULL, @Outcome = 'SPLIT';
    UPDATE m SET BatchLimit = CASE @Cause WHEN 'ERROR' THEN (@Count + 1) / 2 WHEN 'INTERRUPTED' THEN (@Count + 7) / 8 ELSE 1 END
    FROM broker._LeasedMessages AS l
    JOIN broker._Messages AS m WITH (FORCESEEK) ON m.MessageId BETWEEN l.MessageId AND l.MessageId
    WHERE l.ReaderId = @ReaderId;
    IF @Cause = 'ERROR'
        UPDATE broker._UnlockedQueueStates SET TracksMessagesUntil = DATEADD(minute, 10, SYSUTCDATETIME()) WHERE QueueId = @QueueId;
END;
