-- Removes what broker._DefineRunner made.
CREATE OR ALTER PROCEDURE broker._DropRunner
    @QueueId int
AS
BEGIN
    DECLARE @Runner nvarchar(100) = CONCAT(N'broker._Run_', @QueueId), @Invoker nvarchar(100) = CONCAT(N'broker._Invoke_', @QueueId);
    EXEC broker._DropProcedure @Runner;
    EXEC broker._DropProcedure @Invoker;
    DELETE FROM broker._HandlerAnalyses WHERE QueueId = @QueueId;
    DELETE FROM broker._HandlerFindings WHERE QueueId = @QueueId;
    DELETE FROM broker._HandlerDependencies WHERE QueueId = @QueueId;
END;
