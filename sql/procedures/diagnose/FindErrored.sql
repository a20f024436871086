-- One page of errored messages, highest id first. Pass @NextBefore as @Before for the next page; it is NULL after the last.
-- A search reads at most 10,000 messages in one call, so its page may be short, or empty, and not be the last.
CREATE OR ALTER PROCEDURE broker.FindErrored
    @Queue       nvarchar(max) = NULL,
    @ErrorNumber int = NULL,
    @Text        nvarchar(max) = NULL, -- Sought in the error, the body and the ordering key, in any letter case.
    @Before      bigint = NULL,
    @Top         int = 50,
    @NextBefore  bigint = NULL OUTPUT
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    DECLARE @QueueId int, @Sought nvarchar(400) = LOWER(@Text), @Reach int = CASE WHEN @Text <> N'' THEN 10000 ELSE @Top END, @Lowest bigint;
    DECLARE @Reached TABLE (MessageId bigint NOT NULL PRIMARY KEY);
    DECLARE @Page TABLE (MessageId bigint NOT NULL PRIMARY KEY);
    IF @Queue IS NOT NULL EXEC broker._FindQueue @Queue, @QueueId OUTPUT;
    IF @Top IS NULL OR @Top NOT BETWEEN 1 AND 1000 THROW 51001, N'@Top must be from 1 to 1,000.', 1;
    IF LEN(@Text) > 200 THROW 51001, N'@Text may have at most 200 characters.', 1;
    SET @Before = COALESCE(@Before, 9000000000000000000);

    -- One row beyond the reach tells whether there is more.
    INSERT INTO @Reached (MessageId)
    SELECT TOP (@Reach + 1) MessageId FROM broker._Errored WITH (NOLOCK)
    WHERE MessageId < @Before AND (@QueueId IS NULL OR QueueId = @QueueId) AND (@ErrorNumber IS NULL OR ErrorNumber = @ErrorNumber)
    ORDER BY MessageId DESC;
    SET @Lowest = CASE WHEN @@ROWCOUNT > @Reach THEN (SELECT MIN(MessageId) FROM @Reached) END;
    DELETE FROM @Reached WHERE MessageId = @Lowest;

    IF @Text <> N''
        INSERT INTO @Page (MessageId)
        SELECT TOP (@Top) r.MessageId FROM @Reached AS r
        WHERE (SELECT TOP (1) CHARINDEX(@Sought, LOWER(e.ErrorMessage)) FROM broker._Errored AS e WITH (NOLOCK) WHERE e.MessageId = r.MessageId) > 0
           OR (SELECT TOP (1) CASE WHEN CHARINDEX(@Sought, LOWER(m.Body)) > 0 THEN 1
                                   WHEN m.PartitionKey <> N'' AND m.Handle IS NULL AND LEFT(m.PartitionKey, 1) = N'k' THEN CHARINDEX(@Sought, LOWER(m.PartitionKey COLLATE DATABASE_DEFAULT), 2) END
               FROM broker._Messages AS m WITH (NOLOCK) WHERE m.MessageId = r.MessageId) > 0
        ORDER BY r.MessageId DESC;
    ELSE
        INSERT INTO @Page (MessageId) SELECT MessageId FROM @Reached;

    SET @NextBefore = @Lowest + 1;
    IF (SELECT COUNT(*) FROM @Page) = @Top AND (SELECT MIN(MessageId) FROM @Reached) < (SELECT MIN(MessageId) FROM @Page)
        SET @NextBefore = (SELECT MIN(MessageId) FROM @Page);

    SELECT e.MessageId, e.QueueName, e.MessageType, e.OrderingKey, e.ConversationHandle, e.ErrorNumber, e.ErrorMessage, e.ErrorProcedure, e.ErrorLine,
           e.Attempts, e.SentAt, e.ErroredAt, e.HoldsLaterMessages, CAST(SUBSTRING(e.Body, 1, 200) AS nvarchar(400)) AS BodyStart
    FROM (SELECT TOP (@Top) MessageId FROM @Page ORDER BY MessageId DESC) AS p
    JOIN broker.ErroredMessages AS e ON e.MessageId = p.MessageId
    ORDER BY e.MessageId DESC;
END;
