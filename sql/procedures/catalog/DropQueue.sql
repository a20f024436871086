-- With @Force = 1, its waiting and errored messages are deleted.
CREATE OR ALTER PROCEDURE broker.DropQueue
    @Name  nvarchar(max),
    @Force bit = 0
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @QueueId int;
    EXEC broker._FindDroppableQueue @Name, @QueueId OUTPUT;
    IF @QueueId IS NOT NULL EXEC broker._DropQueue @QueueId, @Force;
END;
