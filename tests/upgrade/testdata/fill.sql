-- Fills a database of the stored release with messages in every state, and a row in every table.
CREATE TABLE dbo.Done (Id int IDENTITY PRIMARY KEY, Source nvarchar(20) NOT NULL, Item nvarchar(50) NOT NULL);
GO
CREATE PROCEDURE dbo.usp_Ship @Customer int, @Item nvarchar(50) AS
    INSERT INTO dbo.Done (Source, Item) VALUES (CONCAT(N'customer ', @Customer), @Item);
GO
CREATE PROCEDURE dbo.usp_Answer @Body nvarchar(max) AS
    INSERT INTO dbo.Done (Source, Item) VALUES (N'desk', @Body);
GO
EXEC broker.MakeAsync @Procedure = N'dbo.usp_Ship', @MaxQueueReaders = 2, @OrderingParameter = N'@Customer';
EXEC broker.DeclareMessageType @Name = N'Question';
EXEC broker.DeclareContract @Name = N'Questions', @SentByInitiator = N'Question';
EXEC broker.DeclareQueue @Name = N'Desk', @Procedure = N'dbo.usp_Answer';
EXEC broker.DeclareQueue @Name = N'Lobby';
EXEC broker.DeclareService @Name = N'Clerk', @Queue = N'Desk', @Contracts = N'Questions';
EXEC broker.DeclareService @Name = N'Visitor', @Queue = N'Lobby';
EXEC broker.DeclarePriority @Name = N'Urgent', @Contract = N'Questions', @Level = 9;
EXEC broker.Subscribe @Topic = N'News', @Service = N'Clerk';
EXEC broker.DeclareSchedule @Name = N'Nightly', @Procedure = N'dbo.usp_Answer', @Cron = N'0 3 * * *', @Enabled = 0;
GO
DECLARE @Handle uniqueidentifier;
EXEC broker.BeginDialog @FromService = N'Visitor', @ToService = N'Clerk', @Contract = N'Questions', @ConversationHandle = @Handle OUTPUT;
EXEC broker.BeginConversationTimer @ConversationHandle = @Handle, @TimeoutSeconds = 2000000000;
EXEC broker.Send @ConversationHandle = @Handle, @MessageType = N'Question', @Body = N'first', @DeduplicationKey = N'once';
EXEC broker.Send @ConversationHandle = @Handle, @MessageType = N'Question', @Body = N'second';
GO
CREATE PROCEDURE dbo.usp_Note @Item nvarchar(50) = N'by default' AS
    INSERT INTO dbo.Done (Source, Item) VALUES (CONCAT(N'tenant ', CAST(SESSION_CONTEXT(N'TenantId') AS int)), @Item);
GO
CREATE PROCEDURE dbo.usp_Pay @Item nvarchar(50) AS
BEGIN
    BEGIN TRANSACTION Trial;
    INSERT INTO dbo.Done (Source, Item) VALUES (N'payment', N'rolled back');
    ROLLBACK TRANSACTION Trial;
    INSERT INTO dbo.Done (Source, Item) VALUES (N'payment', @Item);
END;
GO
EXEC broker.MakeAsync @Procedure = N'dbo.usp_Note', @ContextKeys = N'TenantId', @HistoryDays = 36500, @HandlerTimeoutSeconds = 45;
EXEC broker.MakeAsync @Procedure = N'dbo.usp_Pay';
GO
GRANT EXECUTE ON dbo.usp_PayAsync TO broker_sender;
DECLARE @TenantId int = 42, @NoTenant int, @CallId bigint, @Ids nvarchar(20), @QueueId int = (SELECT QueueId FROM broker.Queues WHERE Name = N'dbo.usp_Note');
EXEC sp_set_session_context N'TenantId', @TenantId;
EXEC dbo.usp_NoteAsync @Item = N'in history', @AsyncCallId = @CallId OUTPUT;
SET @Ids = CAST(@CallId AS nvarchar(20));
EXEC broker._Consume @QueueId, @Ids;
EXEC dbo.usp_NoteAsync;
EXEC sp_set_session_context N'TenantId', @NoTenant;
EXEC dbo.usp_PayAsync @Item = N'paid once';
EXEC broker.PauseQueue @Queue = N'dbo.usp_Pay', @Reason = N'The bank is closed.';
EXEC broker.DeclareQueue @Name = N'Later', @Procedure = N'dbo.usp_Answer';
EXEC broker.DeclareService @Name = N'Later', @Queue = N'Later', @Contracts = N'DEFAULT';
EXEC broker.Enqueue @ToService = N'Later', @Body = N'delayed', @DelaySeconds = 2000000000;
EXEC broker.Enqueue @ToService = N'Later', @Body = N'delayed key', @OrderingKey = N'key', @DelaySeconds = 2000000000;
EXEC broker.Enqueue @ToService = N'Later', @Body = N'behind the delay', @OrderingKey = N'key';
GO
-- An activator fails one call, claims another and dies.
DECLARE @QueueId int = (SELECT QueueId FROM broker._Queues WHERE Name = N'dbo.usp_Ship'), @Batch bigint = 0, @Leased int, @Unused bit;
EXEC broker._Heartbeat @ActivatorId = 1, @Name = N'dead', @LeaseMs = 60000, @IsDraining = 0,
    @Queues = N'dbo.usp_Ship', @GoQueues = N'', @HasChores = @Unused OUTPUT;
EXEC broker._StartReader @QueueId = @QueueId, @ReaderId = 1, @ActivatorId = 1, @IsStarted = @Unused OUTPUT;

EXEC dbo.usp_ShipAsync @Customer = 1, @Item = N'errored';
EXEC broker._Claim @QueueId = @QueueId, @ReaderId = 1, @Batch = @Batch, @Ceiling = 1, @Leased = @Leased OUTPUT;
EXEC broker._Fail @QueueId = @QueueId, @ReaderId = 1, @Batch = 0, @NextBatch = @Batch OUTPUT, @Cause = 'ERROR', @ErrorNumber = 50001, @ErrorMessage = N'no stock';
EXEC dbo.usp_ShipAsync @Customer = 1, @Item = N'held behind it';

EXEC dbo.usp_ShipAsync @Customer = 2, @Item = N'leased';
EXEC broker._Claim @QueueId = @QueueId, @ReaderId = 1, @Batch = @Batch, @Ceiling = 1, @Leased = @Leased OUTPUT;
EXEC dbo.usp_ShipAsync @Customer = 2, @Item = N'waiting 😀';
UPDATE broker._Activators SET LapsesAt = '20000101';

-- Not every engine has users to grant to.
INSERT INTO broker._Grants (QueueId, Permission, Principal) VALUES (@QueueId, 'SEND', N'public');
GO
