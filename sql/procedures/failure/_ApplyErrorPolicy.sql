-- Moves a message that has had its last attempt to the errored messages, and applies its queue's @OnError and @DeadLetterQueue.
CREATE OR ALTER PROCEDURE broker._ApplyErrorPolicy
    @MessageId      bigint,
    @ErrorNumber    int,
    @ErrorMessage   nvarchar(4000),
    @ErrorProcedure nvarchar(600),
    @ErrorLine      int
AS
BEGIN
    DECLARE @Handle uniqueidentifier, @OnError varchar(10), @DeadLetterQueueId int;
    SELECT @Handle = m.Handle, @OnError = q.OnError, @DeadLetterQueueId = q.DeadLetterQueueId
    FROM broker._Messages AS m WITH (FORCESEEK, READCOMMITTED)
    JOIN broker._Queues AS q WITH (READCOMMITTED) ON q.QueueId = m.QueueId
    WHERE m.MessageId = @MessageId;

    DECLARE @BlocksPartition bit = CASE WHEN @OnError = 'HOLD' OR (@OnError = 'END' AND @Handle IS NULL) THEN 1 ELSE 0 END;
    EXEC broker._MoveToErrored @MessageId, @ErrorNumber, @ErrorMessage, @ErrorProcedure, @ErrorLine, @BlocksPartition;
    IF @DeadLetterQueueId IS NOT NULL EXEC broker._DeadLetter @MessageId, @DeadLetterQueueId;
    SET @ErrorNumber = CASE WHEN @ErrorNumber > 0 THEN @ErrorNumber ELSE 50000 END;
    IF @OnError = 'END' AND @Handle IS NOT NULL EXEC broker._End @Handle, @ErrorNumber, @ErrorMessage;
END;
