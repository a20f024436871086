-- Analyses the present version of a queue's procedure, in the caller's transaction. If the procedure no longer fits the queue,
-- @Fault says why, and the analysis is left without a version, which stops the runners.
CREATE OR ALTER PROCEDURE broker._RefreshHandler
    @QueueId   int,
    @FaultKind varchar(20) OUTPUT,
    @Fault     nvarchar(4000) OUTPUT
AS
BEGIN
    DECLARE @Handler nvarchar(600), @Kind varchar(10), @Fix nvarchar(100), @SignatureId uniqueidentifier, @Mismatch nvarchar(1000);
    -- This update also serializes two analyses of one queue.
    UPDATE broker._HandlerAnalyses WITH (UPDLOCK) SET HandlerVersion = NULL WHERE QueueId = @QueueId;
    SELECT @Handler = q.Handler, @Kind = q.HandlerKind, @SignatureId = s.SignatureId, @Fix = CASE WHEN q.HandlerKind = 'CALL' THEN N'broker.MakeAsync' ELSE N'broker.DeclareQueue' END
    FROM broker._Queues AS q
    LEFT JOIN broker._Signatures AS s ON s.QueueId = q.QueueId AND s.IsCurrent = 1
    WHERE q.QueueId = @QueueId;
    IF @Handler IS NULL RETURN;

    IF OBJECT_ID(@Handler) IS NULL
    BEGIN
        SELECT @FaultKind = 'MISSING_PROCEDURE',
               @Fault = broker._FormatString(N'Procedure {1} does not exist, or the activator has no permission to see it.', @Handler, NULL, NULL);
        RETURN;
    END;
    -- The analysis comes first: if the procedure changes again during the checks, the recorded version is already out of date.
    EXEC broker._AnalyzeHandler @QueueId;
    IF @Kind = 'CALL' EXEC broker._FindCallChange @QueueId, @Mismatch OUTPUT;
    ELSE SET @Mismatch = broker._FindParameterMismatch(@SignatureId, OBJECT_ID(@Handler));
    SET @Fault = CASE WHEN @Mismatch IS NOT NULL
                      THEN broker._FormatString(N'Procedure {1} has changed: {2}. Change it back, or run {3} again.', @Handler, @Mismatch, @Fix)
                      WHEN @Kind = 'CALL' THEN broker._DescribeActivatorContext(@QueueId) END;
    IF @Fault IS NULL RETURN;
    UPDATE broker._HandlerAnalyses SET HandlerVersion = NULL WHERE QueueId = @QueueId;
    SET @FaultKind = 'CHANGED_PROCEDURE';
END;
