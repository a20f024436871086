CREATE OR ALTER PROCEDURE broker._NextMessageId
    @MessageId bigint OUTPUT
AS
BEGIN
    SET ROWCOUNT 0; -- NEXT VALUE FOR is refused under a caller's row limit.
    SET @MessageId = NEXT VALUE FOR broker._MessageIds;
END;
