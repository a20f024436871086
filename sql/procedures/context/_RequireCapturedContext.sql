-- Refuses an async call that was stored without a SESSION_CONTEXT key that its procedure now reads, until an operator retries it.
CREATE OR ALTER PROCEDURE broker._RequireCapturedContext
    @MessageId bigint
AS
BEGIN
    DECLARE @Keys nvarchar(4000), @CapturedKeys nvarchar(4000), @MissingKey nvarchar(4000);
    SELECT @Keys = q.ContextKeys, @CapturedKeys = COALESCE(broker._ReadJsonMember(m.Context, N'Keys'), N'')
    FROM broker._Messages AS m WITH (FORCESEEK) JOIN broker._Queues AS q WITH (NOLOCK) ON q.QueueId = m.QueueId
    WHERE m.MessageId = @MessageId AND m.SignatureId IS NOT NULL AND COALESCE(m.RetriedErrorNumber, 0) <> 51106;
    IF @Keys IS NULL OR @Keys COLLATE Latin1_General_BIN2 = @CapturedKeys RETURN;

    SET @MissingKey = (SELECT MIN(Item) FROM broker._ListItems(@Keys) WHERE Item NOT IN (SELECT c.Item FROM broker._ListItems(@CapturedKeys) AS c));
    IF @MissingKey IS NOT NULL
        EXEC broker._Throw 51106,
            N'The call was stored without SESSION_CONTEXT key ''{1}'', which its procedure now reads. To run it with that key NULL, call broker.RetryErrored.',
            @MissingKey;
END;
