-- Babelfish ignores a client's cancellation during a wait, but there a conversion error skips CATCH and ends the request.
CREATE OR ALTER PROCEDURE broker._AbortRequest
    @ReaderId bigint
AS
BEGIN
    DECLARE @Reason nvarchar(100) = CONCAT(N'Tablebroker ended the procedure of reader ', @ReaderId);
    SET @ReaderId = CAST(@Reason AS bigint);
END;
