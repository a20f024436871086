-- Reads a queue's procedure and all that it calls or fires, and rewrites its analysis, dependencies and findings.
-- The caller has a transaction, and has locked the queue's row of broker._HandlerAnalyses.
CREATE OR ALTER PROCEDURE broker._AnalyzeHandler
    @QueueId int
AS
BEGIN
    SET NOCOUNT, CONCAT_NULL_YIELDS_NULL ON;
    DECLARE @Planner int = (SELECT IsApplied FROM broker._SeekPlanSettings), @Reason nvarchar(1000), @LeavesCursor bit = 0,
            @Handler nvarchar(600) = (SELECT Handler FROM broker._Queues WHERE QueueId = @QueueId), @ChangesSession bit, @CanReturnCode bit, @CanReturnPositiveCode bit;
    DECLARE @ObjectId int = COALESCE(OBJECT_ID(@Handler), 0);
    DELETE f FROM broker._HandlerFindings AS f WITH (FORCESEEK) WHERE f.QueueId = @QueueId;
    DELETE d FROM broker._HandlerDependencies AS d WITH (FORCESEEK) WHERE d.QueueId = @QueueId;
    INSERT INTO broker._HandlerDependencies (QueueId, QuotedName, Version) VALUES (@QueueId, @Handler, @ObjectId);

    EXEC broker._TraverseCallGraph @QueueId, @ObjectId, @Reason OUTPUT, @LeavesCursor OUTPUT;
    EXEC broker._RecordFindings @QueueId;

    -- Paths are followed only up to the first reason for OWN, so after one, any global cursor or application lock may remain.
    SELECT @ChangesSession = MAX(CASE WHEN h.IsOpaque = 1 OR s.Kind = 'SESSION'
                                        OR (s.Kind IN ('GLOBAL_CURSOR', 'TRANSACTION_LOCK') AND @Reason IS NOT NULL) THEN 1 ELSE 0 END),
           @CanReturnCode = MAX(CASE WHEN s.NodeId = 1 AND s.Kind IN ('RETURN_NEGATIVE', 'RETURN_VALUE', 'UNREADABLE', 'TOO_LARGE') THEN 1 ELSE 0 END),
           @CanReturnPositiveCode = MAX(CASE WHEN s.NodeId = 1 AND s.Kind = 'RETURN_VALUE' THEN 1 ELSE 0 END)
    FROM broker._AnalysisSteps AS s WITH (NOLOCK) LEFT JOIN broker._Hazards AS h ON h.Kind = s.Kind WHERE s.QueueId = @QueueId;
    UPDATE broker._HandlerAnalyses
    SET HandlerVersion = (SELECT CAST(SUM(Version) AS nvarchar(100)) FROM broker._HandlerDependencies WITH (NOLOCK) WHERE QueueId = @QueueId),
        RequiresOwnTransaction = CASE WHEN @Reason IS NULL THEN 0 ELSE 1 END,
        Reason = COALESCE(@Reason, N'Nothing in the procedure, or in what it calls or fires, behaves differently inside a transaction.'),
        ChangesSession = CASE WHEN @ChangesSession = 1 OR @LeavesCursor = 1 THEN 1 ELSE 0 END,
        CanReturnCode = COALESCE(@CanReturnCode, 0), CanReturnPositiveCode = COALESCE(@CanReturnPositiveCode, 0)
    WHERE QueueId = @QueueId;

    DELETE s FROM broker._AnalysisSteps AS s WITH (FORCESEEK) WHERE s.QueueId = @QueueId;
    DELETE n FROM broker._AnalysisNodes AS n WITH (FORCESEEK) WHERE n.QueueId = @QueueId;
END;
