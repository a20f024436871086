-- Records what the analysed code reads from its session, and makes sends capture the SESSION_CONTEXT keys among that.
CREATE OR ALTER PROCEDURE broker._RecordFindings
    @QueueId int
AS
BEGIN
    -- ERROR_*() describes the caller's error only where no CATCH block of the analysed code is active.
    DECLARE @MarkedCount int = 1;
    WHILE @MarkedCount > 0
    BEGIN
        UPDATE n SET IsReachedOutsideCatch = 1 FROM broker._AnalysisNodes AS n WITH (FORCESEEK)
        WHERE n.QueueId = @QueueId AND n.IsReachedOutsideCatch = 0 AND n.ObjectId IN (
            SELECT s.TargetId FROM broker._AnalysisNodes AS p WITH (NOLOCK) JOIN broker._AnalysisSteps AS s WITH (NOLOCK) ON s.QueueId = p.QueueId AND s.NodeId = p.NodeId
            WHERE p.QueueId = @QueueId AND p.IsReachedOutsideCatch = 1 AND s.IsInCatch = 0);
        SET @MarkedCount = @@ROWCOUNT;
    END;

    DECLARE @DeclaredKeys nvarchar(4000) = (SELECT DeclaredContextKeys FROM broker._Queues WITH (NOLOCK) WHERE QueueId = @QueueId);
    DECLARE @Keys nvarchar(max) = (
        SELECT STRING_AGG(CAST(CASE WHEN Item LIKE N'%[^0-9A-Za-z_.]%' THEN N'[' + REPLACE(Item, N']', N']]') + N']' ELSE Item END AS nvarchar(max)), N', ') WITHIN GROUP (ORDER BY Item)
        FROM (SELECT Detail AS Item FROM broker._AnalysisSteps WITH (NOLOCK) WHERE QueueId = @QueueId AND Kind = 'CONTEXT_KEY' AND LEN(Detail) BETWEEN 1 AND 128
              EXCEPT SELECT Item FROM broker._ListItems(@DeclaredKeys)) AS Undeclared);
    SET @Keys = COALESCE(@DeclaredKeys + N', ' + @Keys, @DeclaredKeys, @Keys);
    DECLARE @HasTooManyKeys bit = CASE WHEN LEN(@Keys) > 4000 THEN 1 ELSE 0 END;
    IF @HasTooManyKeys = 1 SET @Keys = @DeclaredKeys;
    -- Senders read this row, so it is written only if the list changes.
    IF EXISTS (SELECT 1 FROM broker._Queues WITH (NOLOCK) WHERE QueueId = @QueueId AND COALESCE(ContextKeys, N'') COLLATE Latin1_General_BIN2 <> COALESCE(@Keys, N''))
        UPDATE broker._Queues SET ContextKeys = @Keys WHERE QueueId = @QueueId;

    -- Keys that do not fit the list, or that are in text past the limit, are as unknown to a sender as computed ones.
    INSERT INTO broker._HandlerFindings (QueueId, Kind, ModuleName, Line, Detail, SenderParameter)
    SELECT @QueueId, COALESCE(f.Kind, 'DYNAMIC_CONTEXT_KEY'), n.ModuleName, NULLIF(MIN(CASE WHEN n.ObjectType <> 'DEFAULT' AND s.Line > 0 THEN s.Line ELSE 0 END), 0),
           COALESCE(f.Name + f.Suffix, N'SESSION_CONTEXT()'), f.SenderParameter
    FROM broker._AnalysisSteps AS s WITH (NOLOCK)
    JOIN broker._AnalysisNodes AS n WITH (NOLOCK) ON n.QueueId = s.QueueId AND n.NodeId = s.NodeId
    LEFT JOIN broker._ContextFunctions AS f ON f.Name = s.Detail AND s.Kind = 'CONTEXT_FUNCTION'
    WHERE s.QueueId = @QueueId AND (s.Kind IN ('CONTEXT_FUNCTION', 'DYNAMIC_CONTEXT_KEY', 'TOO_LARGE') OR (s.Kind = 'CONTEXT_KEY' AND @HasTooManyKeys = 1))
      AND (COALESCE(f.SenderParameter, N'') NOT LIKE N'@SenderError%' OR (s.IsInCatch = 0 AND n.IsReachedOutsideCatch = 1))
    GROUP BY f.Kind, n.ModuleName, f.Name, f.Suffix, f.SenderParameter;

    -- The same values can be read from the server's list of sessions, by @@SPID.
    INSERT INTO broker._HandlerFindings (QueueId, Kind, ModuleName, Line, Detail, SenderParameter)
    SELECT @QueueId, 'ACTIVATOR_CONTEXT', n.ModuleName, MIN(s.Line), s.Detail,
           CASE WHEN s.Detail LIKE N'%LOGIN%' THEN N'@SenderLogin' WHEN s.Detail = N'PROGRAM_NAME' THEN N'@SenderApplication' ELSE N'@SenderHost' END
    FROM broker._AnalysisSteps AS s WITH (NOLOCK)
    JOIN broker._AnalysisNodes AS n WITH (NOLOCK) ON n.QueueId = s.QueueId AND n.NodeId = s.NodeId
    WHERE s.QueueId = @QueueId AND s.Kind = 'SESSION_COLUMN'
      AND 2 = (SELECT COUNT(DISTINCT o.Kind) FROM broker._AnalysisSteps AS o WITH (NOLOCK)
               WHERE o.QueueId = s.QueueId AND o.NodeId = s.NodeId AND o.StatementOrdinal = s.StatementOrdinal
                 AND UPPER(o.Detail) IN (N'@@SPID', N'DM_EXEC_SESSIONS', N'DM_EXEC_CONNECTIONS', N'SYSPROCESSES'))
    GROUP BY n.ModuleName, s.Detail;
END;
