-- Checks that a Go handler left its transaction sound, and then removes the next message, if there is one, for the next call.
CREATE OR ALTER PROCEDURE broker._TakeMessage
    @QueueId    int,
    @MessageId  bigint,
    @HasContext bit,
    @Taken      int OUTPUT
AS
BEGIN
    DECLARE @UsesSeeks int = (SELECT IsApplied FROM broker._SeekPlanSettings);
    SET NOCOUNT ON;
    IF @@TRANCOUNT <> 2 OR XACT_STATE() <> 1
        THROW 51104, N'The handler ended or doomed the transaction that it was given, without returning an error.', 1;
    IF @HasContext = 1
    BEGIN
        DECLARE @Context nvarchar(max) = (SELECT Context FROM broker._Messages WITH (FORCESEEK) WHERE MessageId = @MessageId);
        EXEC broker._RequireCapturedContext @MessageId;
        EXEC broker._RestoreContext @QueueId, @Context;
    END;
    DECLARE @Id nvarchar(20) = CAST(@MessageId AS nvarchar(20));
    IF @Id IS NOT NULL EXEC broker._RemoveHandledMessages @QueueId, @Id, @Taken OUTPUT;
END;
