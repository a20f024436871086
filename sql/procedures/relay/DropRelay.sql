-- Stops relaying a queue. The queue and its messages stay.
CREATE OR ALTER PROCEDURE broker.DropRelay
    @Queue nvarchar(max)
AS
BEGIN
    SET NOCOUNT ON;
    IF EXISTS (SELECT 1 FROM broker._Queues WHERE Name = @Queue AND HandlerKind = 'RELAY')
        EXEC broker.DeclareQueue @Name = @Queue, @Procedure = N'';
END;
