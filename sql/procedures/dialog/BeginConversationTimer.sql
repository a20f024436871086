-- Has a DialogTimer message put on this side's own queue later. A second call replaces the first.
CREATE OR ALTER PROCEDURE broker.BeginConversationTimer
    @ConversationHandle uniqueidentifier,
    @TimeoutSeconds     int
AS
BEGIN
    DECLARE @UsesSeeks int = (SELECT IsApplied FROM broker._SeekPlanSettings);
    SET NOCOUNT ON;
    DECLARE @QueueId int, @GroupKey nvarchar(402), @DueAt datetime2 = DATEADD(second, @TimeoutSeconds, SYSUTCDATETIME());
    EXEC broker._FindEndpoint @ConversationHandle, @QueueId OUTPUT, @GroupKey OUTPUT;
    IF COALESCE(@TimeoutSeconds, 0) < 1 THROW 51001, N'@TimeoutSeconds must be at least 1.', 1;
    IF EXISTS (SELECT 1 FROM broker._Endpoints WITH (NOLOCK) WHERE Handle = @ConversationHandle AND ExpiresAt < @DueAt)
        THROW 51001, N'@TimeoutSeconds reaches past the end of the dialog''s lifetime.', 1;

    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    EXEC broker._LockGroup @QueueId, @GroupKey;
    DELETE FROM broker._Timers WITH (READCOMMITTED) WHERE Handle = @ConversationHandle AND IsLifetime = 0;
    INSERT INTO broker._Timers (Handle, IsLifetime, DueAt) VALUES (@ConversationHandle, 0, @DueAt);
    COMMIT;
END;
