-- Precedes a ported RECEIVE that may be outside a transaction. If @NeedsTransaction is 1, the script opens one around the
-- receive and its column list, which natively are one statement.
CREATE OR ALTER PROCEDURE broker.PrepareNativeReceive
    @Queue            nvarchar(max),
    @NeedsTransaction bit OUTPUT
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @QueueId int;
    SET @NeedsTransaction = CASE WHEN @@TRANCOUNT = 0 THEN 1 ELSE 0 END;
    IF @NeedsTransaction = 1 EXEC broker._CheckReceive @Queue, NULL, NULL, 0, @QueueId OUTPUT;
END;
