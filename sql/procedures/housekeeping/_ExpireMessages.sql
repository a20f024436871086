-- Moves expired messages that no reader has leased to errored, up to 1,000 for each queue.
CREATE OR ALTER PROCEDURE broker._ExpireMessages
    @Count int OUTPUT
AS
BEGIN
    DECLARE @QueueId int, @MessageId bigint, @Sender uniqueidentifier, @MessageIds nvarchar(max);
    SET @Count = 0;
    -- QueueId 0 holds the messages that wait for their service. Each needs its sender's lock.
    DECLARE Expired CURSOR LOCAL STATIC FOR
        SELECT DISTINCT QueueId, CASE WHEN QueueId = 0 THEN MessageId END, CASE WHEN QueueId = 0 THEN Handle END
        FROM (SELECT TOP (1000) QueueId, MessageId, Handle FROM broker._ExpirableMessages ORDER BY ExpiresAt) AS Oldest;
    OPEN Expired;
    FETCH NEXT FROM Expired INTO @QueueId, @MessageId, @Sender;
    WHILE @@FETCH_STATUS = 0
    BEGIN
        BEGIN TRANSACTION;
        IF @QueueId = 0
        BEGIN
            UPDATE broker._UnlockedEndpoints SET SessionId = @@SPID WHERE Handle = @Sender;
            IF @@ROWCOUNT = 1 AND EXISTS (SELECT 1 FROM broker._Messages WITH (FORCESEEK, NOLOCK) WHERE MessageId = @MessageId AND StorageState + 0 = 2)
            BEGIN
                EXEC broker._Refuse @Sender, @MessageId, 51101, N'The message expired: its time to live ran out while it waited for its service.';
                IF EXISTS (SELECT 1 FROM broker._Endpoints WHERE Handle = @Sender AND State = 'DO') EXEC broker._Transmit @Sender;
                SET @Count = @Count + 1;
            END;
        END
        ELSE
        BEGIN
            EXEC broker._LockQueue @QueueId;
            -- In the order of broker._CountReceivable, so that the two cannot deadlock.
            SELECT @Count = @Count + COUNT(*), @MessageIds = STRING_AGG(CAST(MessageId AS nvarchar(max)), N',') WITHIN GROUP (ORDER BY MessageId)
            FROM (SELECT TOP (1000) MessageId FROM broker._ExpirableMessages WHERE QueueId = @QueueId ORDER BY ExpiresAt) AS Oldest;
            IF @MessageIds IS NOT NULL EXEC broker._Expire @MessageIds;
        END;
        COMMIT;
        FETCH NEXT FROM Expired INTO @QueueId, @MessageId, @Sender;
    END;
    CLOSE Expired;
    DEALLOCATE Expired;
END;
