-- Finds the object that each of a node's references means, and turns those that are not followed into other kinds of step.
CREATE OR ALTER PROCEDURE broker._ResolveReferences
    @QueueId       int,
    @NodeId        int,
    @DefaultSchema nvarchar(256)
AS
BEGIN
    -- broker.MakeAsync creates the queue's own wrapper only after the analysis.
    DECLARE @OwnWrapper nvarchar(700) = (SELECT broker._WrapperName(Handler) FROM broker._Queues WITH (NOLOCK) WHERE QueueId = @QueueId AND HandlerKind = 'CALL');
    UPDATE s
    SET Kind = CASE WHEN UNICODE(Detail) IN (35, 64) THEN CASE Operation WHEN 'EXECUTE' THEN 'DYNAMIC_SQL' ELSE 'IGNORED' END
                    WHEN Operation = 'EXECUTE' AND UPPER(Detail) = N'SP_EXECUTESQL' THEN 'DYNAMIC_SQL'
                    WHEN Operation = 'EXECUTE' AND UPPER(Detail) = N'SP_SET_SESSION_CONTEXT' THEN 'SESSION'
                    -- The kind of the statement covers a lock, but a synonym has no statement.
                    WHEN Operation = 'EXECUTE' AND UPPER(Detail) IN (N'SP_GETAPPLOCK', N'SP_RELEASEAPPLOCK') AND StatementOrdinal > 0 THEN 'IGNORED'
                    WHEN Qualifier <> DB_NAME() THEN CASE WHEN Operation = 'INVOKE' OR (Operation = 'READ' AND CHARINDEX(N'.', Qualifier) = 0) THEN 'IGNORED' ELSE 'EXTERNAL' END
                    WHEN SchemaName IN (N'sys', N'INFORMATION_SCHEMA', N'broker') AND Operation IN ('READ', 'INVOKE') THEN 'IGNORED'
                    WHEN SchemaName = N'broker' THEN CASE UPPER(Detail) WHEN N'FAILPERMANENTLY' THEN 'THROW' ELSE 'WRITE' END
                    WHEN Operation = 'EXECUTE' AND broker._QuoteName(COALESCE(SchemaName, @DefaultSchema), Detail) COLLATE DATABASE_DEFAULT = @OwnWrapper THEN 'WRITE'
                    ELSE Kind END
    FROM broker._AnalysisSteps AS s WITH (FORCESEEK) WHERE s.QueueId = @QueueId AND s.NodeId = @NodeId AND s.Kind = 'REFERENCE';
    IF @@ROWCOUNT = 0 RETURN;

    -- A name without a schema is looked up in the module's schema and then in dbo. Names that find nothing are recorded too, since the object may appear.
    INSERT INTO broker._HandlerDependencies (QueueId, QuotedName, Version)
    SELECT @QueueId, QuotedName, COALESCE(broker._FindObjectId(QuotedName), 0)
    FROM (SELECT CAST(broker._QuoteName(COALESCE(s.SchemaName, c.Name), s.Detail) AS nvarchar(600)) COLLATE Latin1_General_BIN2 AS QuotedName
          FROM broker._AnalysisSteps AS s WITH (NOLOCK) CROSS JOIN (SELECT @DefaultSchema AS Name UNION SELECT N'dbo') AS c
          WHERE s.QueueId = @QueueId AND s.NodeId = @NodeId AND s.Kind = 'REFERENCE'
          EXCEPT
          SELECT QuotedName FROM broker._HandlerDependencies WITH (NOLOCK) WHERE QueueId = @QueueId) AS Unrecorded;
    UPDATE s
    SET TargetId = COALESCE(broker._FindObjectId(broker._QuoteName(COALESCE(SchemaName, @DefaultSchema), Detail)),
                            broker._FindObjectId(broker._QuoteName(COALESCE(SchemaName, N'dbo'), Detail)))
    FROM broker._AnalysisSteps AS s WITH (FORCESEEK) WHERE s.QueueId = @QueueId AND s.NodeId = @NodeId AND s.Kind = 'REFERENCE';

    -- A target that is no object may be a common table expression or a derived table, so it stands for all that its statement reads.
    DECLARE @StatementOrdinal int, @Ordinal int, @Operation varchar(10), @Schema nvarchar(256), @SourceCount int;
    DECLARE Unresolved CURSOR LOCAL STATIC FOR
        SELECT StatementOrdinal, Ordinal, Operation, SchemaName FROM broker._AnalysisSteps WITH (NOLOCK)
        WHERE QueueId = @QueueId AND NodeId = @NodeId AND Kind = 'REFERENCE' AND TargetId IS NULL AND Operation NOT IN ('READ', 'INVOKE');
    OPEN Unresolved;
    WHILE 1 = 1
    BEGIN
        FETCH NEXT FROM Unresolved INTO @StatementOrdinal, @Ordinal, @Operation, @Schema;
        IF @@FETCH_STATUS <> 0 BREAK;
        INSERT INTO broker._AnalysisSteps (QueueId, NodeId, StatementOrdinal, Ordinal, Line, Kind, IsInCatch, Operation, TargetId)
        SELECT QueueId, NodeId, StatementOrdinal, Ordinal, Line, Kind, IsInCatch, @Operation, TargetId FROM broker._AnalysisSteps WITH (NOLOCK)
        WHERE QueueId = @QueueId AND NodeId = @NodeId AND StatementOrdinal = @StatementOrdinal AND Operation = 'READ'
          AND (TargetId IS NOT NULL OR Kind = 'IGNORED') AND @Schema IS NULL AND @Operation <> 'EXECUTE';
        SET @SourceCount = @@ROWCOUNT;
        UPDATE s SET Kind = CASE @SourceCount WHEN 0 THEN 'UNRESOLVED' ELSE 'IGNORED' END FROM broker._AnalysisSteps AS s WITH (FORCESEEK)
        WHERE s.QueueId = @QueueId AND s.NodeId = @NodeId AND s.StatementOrdinal = @StatementOrdinal AND s.Ordinal = @Ordinal;
    END;
    CLOSE Unresolved;
    DEALLOCATE Unresolved;

    INSERT INTO broker._AnalysisSteps (QueueId, NodeId, StatementOrdinal, Ordinal, Line, Kind, IsInCatch, Operation, TargetId)
    SELECT s.QueueId, s.NodeId, s.StatementOrdinal, s.Ordinal, s.Line, 'REFERENCE', s.IsInCatch, 'INVOKE', d.DefaultId
    FROM broker._AnalysisSteps AS s WITH (NOLOCK) JOIN broker._ColumnDefaults AS d ON d.TableId = s.TargetId
    WHERE s.QueueId = @QueueId AND s.NodeId = @NodeId
      AND CHARINDEX(N'[' + UPPER(d.ColumnName COLLATE Latin1_General_BIN2) + N']', s.ColumnList COLLATE Latin1_General_BIN2) = 0;
END;
