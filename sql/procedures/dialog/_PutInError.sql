-- Moves an open endpoint to ER, and tells it why. Any other endpoint is left as it is.
CREATE OR ALTER PROCEDURE broker._PutInError
    @Handle      uniqueidentifier,
    @Code        int,
    @Description nvarchar(max)
AS
BEGIN
    UPDATE broker._Endpoints WITH (UPDLOCK) SET State = 'ER', SessionId = @@SPID WHERE Handle = @Handle AND State IN ('SO', 'CO');
    IF @@ROWCOUNT = 1 EXEC broker._Notify @Handle, 1, -1, @Code, @Description;
END;
