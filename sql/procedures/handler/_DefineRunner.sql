-- Creates broker._Run_<id> and broker._Invoke_<id> for a queue and analyses its procedure, or drops them if it has none.
CREATE OR ALTER PROCEDURE broker._DefineRunner
    @QueueId int
AS
BEGIN
    DECLARE @Runner nvarchar(100) = CONCAT(N'broker._Run_', @QueueId), @Invoker nvarchar(100) = CONCAT(N'broker._Invoke_', @QueueId),
            @Handler nvarchar(600) = (SELECT Handler FROM broker._Queues WHERE QueueId = @QueueId),
            @RunnerText nvarchar(max), @InvokerText nvarchar(max), @FaultKind varchar(20), @Fault nvarchar(4000);
    IF @Handler IS NULL
    BEGIN
        EXEC broker._DropRunner @QueueId;
        UPDATE broker._Queues SET ContextKeys = DeclaredContextKeys WHERE QueueId = @QueueId;
        RETURN;
    END;

    EXEC broker._RenderRunners @QueueId, @RunnerText OUTPUT, @InvokerText OUTPUT;
    EXEC broker._DefineProcedure @Runner, @RunnerText;
    EXEC broker._GrantRunner @Runner, @Handler;
    IF @InvokerText IS NULL
        EXEC broker._DropProcedure @Invoker;
    ELSE
    BEGIN
        EXEC broker._DefineProcedure @Invoker, @InvokerText;
        EXEC broker._GrantRunner @Invoker, @Handler;
    END;

    IF NOT EXISTS (SELECT 1 FROM broker._HandlerAnalyses WHERE QueueId = @QueueId) INSERT INTO broker._HandlerAnalyses (QueueId) VALUES (@QueueId);
    -- If a fault remains, the next message brings it back.
    EXEC broker._RefreshHandler @QueueId, @FaultKind OUTPUT, @Fault OUTPUT;
    EXEC broker._ClearQueueFault @QueueId;
END;
