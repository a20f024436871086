-- Creates the initiator's side of a dialog. The target is not looked up until the first message is sent.
CREATE OR ALTER PROCEDURE broker.BeginDialog
    @FromService              nvarchar(max),
    @ToService                nvarchar(max),
    @Contract                 nvarchar(max) = N'DEFAULT',
    @ConversationHandle       uniqueidentifier OUTPUT,
    @LifetimeSeconds          int = NULL,
    @RelatedConversation      uniqueidentifier = NULL,
    @RelatedConversationGroup uniqueidentifier = NULL
AS
BEGIN
    DECLARE @UsesSeeks int = (SELECT IsApplied FROM broker._SeekPlanSettings);
    SET NOCOUNT ON;
    IF XACT_STATE() = -1 EXEC broker._RequireWritable;
    DECLARE @Identity decimal(38, 0) = @@IDENTITY;
    DECLARE @ServiceId int, @QueueId int, @ContractId int, @GroupKey nvarchar(402), @Handle uniqueidentifier = NEWID();
    SET @Contract = COALESCE(@Contract, N'DEFAULT');
    EXEC broker._FindService @FromService, @ServiceId OUTPUT, @QueueId OUTPUT;
    EXEC broker._FindContract @Contract, @ContractId OUTPUT;
    EXEC broker._RequireName N'@ToService', @ToService, 256;
    EXEC broker._RequireRange N'@LifetimeSeconds', @LifetimeSeconds, 1;
    EXEC broker._Authorize @QueueId, 'RECEIVE';
    IF @RelatedConversation IS NOT NULL AND @RelatedConversationGroup IS NOT NULL
        THROW 51001, N'Pass @RelatedConversation or @RelatedConversationGroup, not both.', 1;

    IF @RelatedConversation IS NOT NULL EXEC broker._FindEndpoint @RelatedConversation, @GroupKey = @GroupKey OUTPUT;
    ELSE SET @GroupKey = CAST(@RelatedConversationGroup AS nvarchar(36));
    DECLARE @GroupId uniqueidentifier = COALESCE(CAST(@GroupKey AS uniqueidentifier), NEWID()),
            @ExpiresAt datetime2 = DATEADD(second, @LifetimeSeconds, SYSUTCDATETIME());
    IF @GroupKey IS NOT NULL AND broker._ServiceOfGroup(@GroupId) <> @ServiceId
        EXEC broker._Throw 51007, N'Conversation group {1} does not belong to service ''{2}''. A group holds the dialogs of one service.', @GroupKey, @FromService;

    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    IF @GroupKey IS NOT NULL EXEC broker._LockGroup @QueueId, @GroupKey;
    INSERT INTO broker._Endpoints (Handle, ConversationId, GroupId, IsInitiator, ServiceId, ContractId, Priority, State, NextSequence,
        BeganAt, ExpiresAt, FarHandle, FarService)
    VALUES (@Handle, NEWID(), @GroupId, 1, @ServiceId, @ContractId, broker._PriorityOf(@ContractId, @ServiceId, @ToService), 'SO', 0,
        SYSUTCDATETIME(), @ExpiresAt, NEWID(), @ToService);
    IF @ExpiresAt IS NOT NULL INSERT INTO broker._Timers (Handle, IsLifetime, DueAt) VALUES (@Handle, 1, @ExpiresAt);
    COMMIT;
    SET @ConversationHandle = @Handle;
    IF @Identity IS NOT NULL AND @@IDENTITY IS NULL EXEC broker._RestoreIdentity @Identity;
END;
