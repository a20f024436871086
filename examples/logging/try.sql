SET XACT_ABORT ON;
BEGIN TRY
    BEGIN TRANSACTION;
    EXEC dbo.usp_WriteLogAsync @Message = N'The import has begun.';
    THROW 50000, N'The file has no rows.', 1;
    COMMIT;
END TRY
BEGIN CATCH
    -- The transaction is doomed, and the call still works.
    EXEC dbo.usp_WriteLogAsync @Message = N'The import failed.';
    IF @@TRANCOUNT > 0 ROLLBACK;
    EXEC broker.Flush;
END CATCH;
SET XACT_ABORT OFF;

-- Both rows appear a moment later, the second with the error.
SELECT Message, ErrorNumber, ErrorMessage, LoggedBy FROM dbo.Log ORDER BY LogId;
