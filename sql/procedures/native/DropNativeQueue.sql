-- A ported DROP QUEUE: drops the queue and its view. Its messages stay in broker.ErroredMessages.
CREATE OR ALTER PROCEDURE broker.DropNativeQueue
    @Name nvarchar(max)
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @QueueId int;
    EXEC broker._FindQueue @Name, @QueueId OUTPUT;
    EXEC broker._FindDroppableQueue @Name, @QueueId OUTPUT;
    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    EXEC broker._DropNativeQueueViews @QueueId;
    EXEC broker._DropQueue @QueueId, @Force = 0, @KeepsMessages = 1;
    COMMIT;
END;
