-- Drops a procedure's wrapper and its queue. With @Force = 1, waiting and errored calls are deleted.
CREATE OR ALTER PROCEDURE broker.DropAsync
    @Procedure nvarchar(max),
    @Force     bit = 0
AS
BEGIN
    SET NOCOUNT ON;
    -- The procedure itself may be gone already.
    DECLARE @Handler nvarchar(600) = broker._QuoteName(
        COALESCE(PARSENAME(@Procedure, 2), OBJECT_SCHEMA_NAME(OBJECT_ID(@Procedure)), SCHEMA_NAME()), PARSENAME(@Procedure, 1));
    IF @Handler IS NULL EXEC broker._Throw 51001, N'''{1}'' is not a procedure''s name. Give its schema and name, such as dbo.usp_WriteLog.', @Procedure;
    DECLARE @QueueId int = (SELECT QueueId FROM broker._Queues WHERE HandlerKind = 'CALL' AND Handler = @Handler);
    IF @QueueId IS NOT NULL EXEC broker._DropQueue @QueueId, @Force;
END;
