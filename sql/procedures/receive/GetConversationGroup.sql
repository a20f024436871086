-- Locks the group that the next receive would take, and removes nothing. The result is NULL if there is none.
CREATE OR ALTER PROCEDURE broker.GetConversationGroup
    @Queue               nvarchar(max),
    @ConversationGroupId uniqueidentifier OUTPUT,
    @TimeoutMs           int = 0
AS
BEGIN
    DECLARE @UsesSeeks int = (SELECT IsApplied FROM broker._SeekPlanSettings);
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    DECLARE @QueueId int, @ReaderId bigint;
    EXEC broker._CheckReceive @Queue, NULL, NULL, @TimeoutMs, @QueueId OUTPUT;

    IF (SELECT CanChangeLevel FROM broker._Isolation) = 1 SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    EXEC broker._AwaitGroup @QueueId, @Queue, 1, NULL, NULL, 1, @TimeoutMs, @ReaderId OUTPUT;
    SET @ConversationGroupId = (SELECT TOP (1) CAST(GroupKey AS uniqueidentifier) FROM broker._Leases WITH (NOLOCK) WHERE ReaderId = @ReaderId);
    IF @ReaderId IS NOT NULL EXEC broker._ReleaseLeases @ReaderId;
    COMMIT;
END;
