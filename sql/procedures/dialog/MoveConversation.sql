-- Moves a dialog, with its queued messages, to another group of the same service.
CREATE OR ALTER PROCEDURE broker.MoveConversation
    @ConversationHandle    uniqueidentifier,
    @ToConversationGroupId uniqueidentifier
AS
BEGIN
    DECLARE @UsesSeeks int = (SELECT IsApplied FROM broker._SeekPlanSettings);
    SET NOCOUNT ON;
    DECLARE @QueueId int, @FromKey nvarchar(402), @ToKey nvarchar(402) = CAST(@ToConversationGroupId AS nvarchar(36));
    EXEC broker._FindEndpoint @ConversationHandle, @QueueId OUTPUT, @FromKey OUTPUT;
    IF NOT EXISTS (SELECT 1 FROM broker._Endpoints WITH (NOLOCK)
                   WHERE Handle = @ConversationHandle AND ServiceId = broker._ServiceOfGroup(@ToConversationGroupId))
        EXEC broker._Throw 51007,
            N'Conversation group {1} does not exist, or belongs to another service. broker.ConversationGroups lists the groups.', @ToKey;

    DECLARE @CanChangeLevel bit, @HasFixedSnapshot bit;
    SELECT @CanChangeLevel = CanChangeLevel, @HasFixedSnapshot = HasFixedSnapshot FROM broker._Isolation;
    IF @CanChangeLevel = 1 SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    IF @HasFixedSnapshot = 1 EXEC broker._RequireCurrentRows @ConversationHandle;
    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    EXEC broker._LockGroup @QueueId, @FromKey;
    EXEC broker._LockGroup @QueueId, @ToKey;
    UPDATE broker._Endpoints WITH (UPDLOCK) SET GroupId = @ToConversationGroupId, SessionId = @@SPID WHERE Handle = @ConversationHandle;
    COMMIT;
END;
