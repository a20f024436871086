-- A destination's timeout or status 502 can be an outage, or its response to one message. It is the message's ERROR if others
-- have been confirmed since the message first failed, and none has gone unconfirmed since the last of those.
CREATE OR ALTER PROCEDURE broker._ClassifyUnconfirmed
    @MessageId bigint,
    @Cause     varchar(20) OUTPUT
AS
BEGIN
    SELECT @Cause = 'ERROR'
    FROM broker._Messages AS m WITH (FORCESEEK, NOLOCK)
    JOIN broker._QueueStates AS s WITH (NOLOCK) ON s.QueueId = m.QueueId
    WHERE m.MessageId = @MessageId AND s.ConfirmedBatchCount > m.UnconfirmedAtBatchCount AND s.Fault IS NULL;
END;
