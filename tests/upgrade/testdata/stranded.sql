-- Makes the states in which races could leave a database of the stored release.
CREATE TABLE dbo.Done (Item nvarchar(50) NOT NULL);
GO
CREATE PROCEDURE dbo.usp_Record @Body nvarchar(max) AS INSERT INTO dbo.Done (Item) VALUES (@Body);
GO
EXEC broker.DeclareQueue @Name = N'New', @Procedure = N'dbo.usp_Record';
EXEC broker.DeclareQueue @Name = N'Old';
EXEC broker.DeclareQueue @Name = N'Dropped';
EXEC broker.DeclareService @Name = N'Kept', @Queue = N'New', @Contracts = N'DEFAULT';
EXEC broker.DeclareService @Name = N'Moved', @Queue = N'Old', @Contracts = N'DEFAULT';
EXEC broker.DeclareService @Name = N'Dropped', @Queue = N'Dropped', @Contracts = N'DEFAULT';

EXEC broker.Enqueue @ToService = N'Kept', @Body = N'suspended key', @OrderingKey = N'suspended';
UPDATE broker._Tickets SET DueAt = '99990101';

EXEC broker.Enqueue @ToService = N'Moved', @Body = N'left in the old queue', @OrderingKey = N'moved';
UPDATE broker._Services SET QueueId = (SELECT QueueId FROM broker._Queues WHERE Name = N'New') WHERE Name = N'Moved';

EXEC broker.Enqueue @ToService = N'Dropped', @Body = N'without a queue';
DECLARE @Handle uniqueidentifier;
EXEC broker.BeginDialog @FromService = N'Dropped', @ToService = N'Missing', @ConversationHandle = @Handle OUTPUT;
EXEC broker.Send @ConversationHandle = @Handle, @Body = N'in no view';
UPDATE broker._Messages SET Place = 1, Handle = (SELECT FarHandle FROM broker._Endpoints) WHERE Place = 2;
EXEC broker.Send @ConversationHandle = @Handle, @Body = N'without a sender';
DELETE FROM broker._Services WHERE Name = N'Dropped';
DELETE FROM broker._QueueStates WHERE QueueId = (SELECT QueueId FROM broker._Queues WHERE Name = N'Dropped');
DELETE FROM broker._Queues WHERE Name = N'Dropped';
