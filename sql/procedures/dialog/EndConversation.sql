-- Ends this side of a dialog. Its unread messages go to broker.ErroredMessages.
CREATE OR ALTER PROCEDURE broker.EndConversation
    @ConversationHandle uniqueidentifier,
    @ErrorCode          int = NULL,
    @ErrorDescription   nvarchar(max) = NULL,
    @WithCleanup        bit = 0
AS
BEGIN
    DECLARE @UsesSeeks int = (SELECT IsApplied FROM broker._SeekPlanSettings);
    SET NOCOUNT ON;
    IF XACT_STATE() = -1 EXEC broker._RequireWritable;
    IF (@ErrorCode IS NOT NULL OR @ErrorDescription IS NOT NULL)
       AND (COALESCE(@ErrorCode, 0) <= 0 OR COALESCE(LEN(@ErrorDescription), 3001) > 3000 OR @WithCleanup = 1)
        THROW 51001, N'To end with an error, pass an @ErrorCode above 0 and an @ErrorDescription of at most 3,000 characters, without @WithCleanup.', 1;

    DECLARE @Identity decimal(38, 0) = @@IDENTITY;
    -- Cleanup also reaches an endpoint that has ended and still waits for its service.
    DECLARE @QueueId int;
    IF @WithCleanup = 1
        SELECT @QueueId = s.QueueId
        FROM broker._Endpoints AS e WITH (NOLOCK)
        JOIN broker._Services AS s WITH (READCOMMITTED) ON s.ServiceId = e.ServiceId
        WHERE e.Handle = @ConversationHandle AND e.State = 'DO';
    IF @QueueId IS NULL EXEC broker._FindEndpoint @ConversationHandle;
    ELSE EXEC broker._Authorize @QueueId, 'RECEIVE';

    DECLARE @CanChangeLevel bit, @HasFixedSnapshot bit;
    SELECT @CanChangeLevel = CanChangeLevel, @HasFixedSnapshot = HasFixedSnapshot FROM broker._Isolation;
    IF @CanChangeLevel = 1 SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    IF @HasFixedSnapshot = 1 EXEC broker._RequireCurrentRows @ConversationHandle, @IncludesFarEndpoint = 1;
    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    EXEC broker._End @ConversationHandle, @ErrorCode, @ErrorDescription, @WithCleanup, 'USER';
    COMMIT;
    IF @Identity IS NOT NULL AND @@IDENTITY IS NULL EXEC broker._RestoreIdentity @Identity;
END;
