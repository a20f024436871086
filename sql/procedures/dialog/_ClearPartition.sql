-- Empties an ending conversation's part of its queue. Unread application messages are moved to errored, not deleted.
-- A message whose call is running in the OWN mode stays until the call's outcome is recorded.
CREATE OR ALTER PROCEDURE broker._ClearPartition
    @QueueId     int,
    @PartitionKey nvarchar(402),
    @HistoryDays int
AS
BEGIN
    DECLARE @MessageIds nvarchar(max),
            @RunningMessageId bigint = COALESCE((SELECT TOP (1) r.RunningMessageId FROM broker._Readers AS r WITH (NOLOCK)
                                                 JOIN broker._Leases AS l WITH (NOLOCK) ON l.ReaderId = r.ReaderId
                                                 WHERE r.QueueId = @QueueId AND l.PartitionKey = @PartitionKey), 0);
    -- READPAST skips an open send, whose message is moved when the pending end completes.
    SELECT @MessageIds = STRING_AGG(CAST(MessageId AS nvarchar(max)), N',') WITHIN GROUP (ORDER BY MessageId)
    FROM broker._Messages WITH (FORCESEEK, READPAST, READCOMMITTEDLOCK)
    WHERE QueueId = @QueueId AND StorageState = 0 AND PartitionKey = @PartitionKey AND MessageTypeId >= 14 AND MessageId <> @RunningMessageId;
    IF @MessageIds IS NOT NULL
        EXEC broker._MoveToErrored @MessageIds, 51107, N'The conversation was ended on this side before the message was read. broker.RetryErrored delivers it all the same.';

    IF @HistoryDays > 0
        UPDATE m SET StorageState = 5, ExpiresAt = DATEADD(day, @HistoryDays, HandledAt)
        FROM broker._Messages AS m WITH (FORCESEEK, READPAST, READCOMMITTEDLOCK) WHERE m.QueueId = @QueueId AND m.StorageState = 3 AND m.PartitionKey = @PartitionKey;
    DELETE m FROM broker._Messages AS m WITH (FORCESEEK, READPAST, READCOMMITTEDLOCK)
    WHERE m.QueueId = @QueueId AND m.StorageState IN (0, 3, 4) AND m.PartitionKey = @PartitionKey AND (m.StorageState > 0 OR m.MessageTypeId < 14)
      AND m.MessageId <> @RunningMessageId;
END;
