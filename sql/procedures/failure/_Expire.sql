CREATE OR ALTER PROCEDURE broker._Expire
    @MessageIds nvarchar(max) -- Separated by commas.
AS
BEGIN
    EXEC broker._MoveToErrored @MessageIds, 51101, N'The message expired: its time to live ran out before it was handled.';
END;
