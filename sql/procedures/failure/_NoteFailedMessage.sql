-- For a runner's CATCH block: notes the failed message in session context, which outlives the rollback, for broker._RecordBatchFailure.
-- The procedure and line are noted too, because Babelfish gives them only inside CATCH.
CREATE OR ALTER PROCEDURE broker._NoteFailedMessage
    @MessageId bigint
AS
BEGIN
    DECLARE @ErrorProcedure nvarchar(600) = COALESCE(ERROR_PROCEDURE(), N''), @ErrorLine int = COALESCE(ERROR_LINE(), 0);
    EXEC sp_set_session_context N'broker.FailedMessageId', @MessageId;
    EXEC sp_set_session_context N'broker.FailedProcedure', @ErrorProcedure;
    EXEC sp_set_session_context N'broker.FailedLine', @ErrorLine;
END;
