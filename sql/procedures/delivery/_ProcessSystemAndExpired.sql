-- Deals with the messages of a batch that no handler sees: expired ones, EndDialog and Error.
-- It runs after the handlers, because ending a dialog moves its unread messages to errored.
CREATE OR ALTER PROCEDURE broker._ProcessSystemAndExpired
    @ReaderId bigint,
    @Count    int OUTPUT
AS
BEGIN
    DECLARE @UsesSeeks int = (SELECT IsApplied FROM broker._SeekPlanSettings);
    DECLARE @MessageId bigint, @MessageTypeId int, @Handle uniqueidentifier, @IsNext bit, @Error nvarchar(max), @CodeAt int, @TextAt int, @Code int;
    DECLARE @ExpiredIds nvarchar(max);
    SELECT @Count = COUNT(*), @ExpiredIds = STRING_AGG(CAST(MessageId AS nvarchar(max)), N',')
    FROM broker._LeasedMessages WHERE ReaderId = @ReaderId AND ExpiresAt <= SYSUTCDATETIME();
    IF @Count > 0 EXEC broker._Expire @ExpiredIds;

    DECLARE Intercepted CURSOR LOCAL STATIC FOR
        SELECT MessageId FROM broker._Batches WHERE ReaderId = @ReaderId AND IsIntercepted = 1 ORDER BY Position;
    OPEN Intercepted;
    FETCH NEXT FROM Intercepted INTO @MessageId;
    WHILE @@FETCH_STATUS = 0
    BEGIN
        SET @MessageTypeId = NULL;
        SELECT @MessageTypeId = m.MessageTypeId, @Handle = m.Handle, @Error = CASE WHEN m.MessageTypeId = 1 THEN m.Body END,
               @IsNext = CASE WHEN EXISTS (SELECT 1 FROM broker._Messages AS e WITH (FORCESEEK, NOLOCK)
                                           WHERE e.QueueId = m.QueueId AND e.StorageState = 0 AND e.PartitionKey = m.PartitionKey AND e.Position < m.Position) THEN 0 ELSE 1 END
        FROM broker._Messages AS m WITH (FORCESEEK, READCOMMITTED)
        WHERE m.MessageId = @MessageId AND m.StorageState + 0 = 0;

        IF @MessageTypeId = 1
        BEGIN
            SELECT @CodeAt = CHARINDEX(N'<Code>', @Error) + 6, @TextAt = CHARINDEX(N'<Description>', @Error) + 13;
            SET @Code = CAST(SUBSTRING(@Error, @CodeAt, CHARINDEX(N'</Code>', @Error) - @CodeAt) AS int);
            SET @Error = REPLACE(SUBSTRING(@Error, @TextAt, 100000), N'</Description></Error>', N'');
            SET @Error = REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(@Error, N'&quot;', N'"'), N'&apos;', N''''), N'&gt;', N'>'), N'&lt;', N'<'), N'&amp;', N'&');
            EXEC broker._MoveToErrored @MessageId, @Code, @Error;
            EXEC broker._End @Handle;
        END
        ELSE IF @MessageTypeId = 2 AND @IsNext = 1
        BEGIN
            DELETE m FROM broker._Messages AS m WITH (FORCESEEK) WHERE MessageId = @MessageId;
            EXEC broker._End @Handle;
        END;
        SET @Count = @Count + 1;
        FETCH NEXT FROM Intercepted INTO @MessageId;
    END;
    CLOSE Intercepted;
    DEALLOCATE Intercepted;
END;
