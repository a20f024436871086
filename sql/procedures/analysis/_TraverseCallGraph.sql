-- Reads the procedure and all that it reaches, depth first, and evaluates each node after its targets. @Reason stays NULL if BROKER is safe.
-- It loops instead of calling itself, since procedures nest only 32 deep.
CREATE OR ALTER PROCEDURE broker._TraverseCallGraph
    @QueueId      int,
    @ObjectId     int,
    @Reason       nvarchar(1000) OUTPUT,
    @LeavesCursor bit OUTPUT
AS
BEGIN
    DECLARE @NodeCount int = 0, @NodeId int = 0, @Ordinal int = 0, @Operation varchar(10) = 'EXECUTE', @ColumnList nvarchar(max), @CharacterCount int = 0,
            @RecursionReason nvarchar(1000);
    WHILE 1 = 1
    BEGIN
        IF @ObjectId IS NOT NULL AND @NodeCount = 1000
        BEGIN
            INSERT INTO broker._AnalysisSteps (QueueId, NodeId, StatementOrdinal, Ordinal, Kind) VALUES (@QueueId, 1, 0, 0, 'TOO_LARGE');
            SET @Reason = broker._DescribeHazard('TOO_LARGE', (SELECT ModuleName FROM broker._AnalysisNodes WITH (NOLOCK) WHERE QueueId = @QueueId AND NodeId = 1),
                                                 NULL, N'1,000 objects');
            RETURN;
        END;
        IF @ObjectId IS NOT NULL
        BEGIN
            SET @NodeCount = @NodeCount + 1;
            INSERT INTO broker._AnalysisNodes (QueueId, NodeId, ObjectId, Operation, ParentNodeId, ParentOrdinal, IsReachedOutsideCatch)
            VALUES (@QueueId, @NodeCount, @ObjectId, @Operation, @NodeId, @Ordinal, CASE @NodeCount WHEN 1 THEN 1 ELSE 0 END);
            SELECT @NodeId = @NodeCount, @Ordinal = 0;
            EXEC broker._ReadNode @QueueId, @NodeId, @ObjectId, @Operation, @ColumnList, @CharacterCount OUTPUT;
        END
        ELSE
        BEGIN
            -- After the first reason the remaining nodes are still read, for their findings and versions.
            IF @Reason IS NULL EXEC broker._EvaluateNode @QueueId, @NodeId, @Reason OUTPUT, @RecursionReason OUTPUT, @LeavesCursor OUTPUT;
            IF @NodeId = 1 BREAK;
            SELECT @NodeId = ParentNodeId, @Ordinal = ParentOrdinal FROM broker._AnalysisNodes WITH (NOLOCK) WHERE QueueId = @QueueId AND NodeId = @NodeId;
        END;

        SET @ObjectId = NULL;
        SELECT TOP (1) @Ordinal = s.StatementOrdinal, @ObjectId = s.TargetId, @Operation = s.Operation, @ColumnList = s.ColumnList
        FROM broker._AnalysisSteps AS s WITH (NOLOCK)
        WHERE s.QueueId = @QueueId AND s.NodeId = @NodeId AND s.StatementOrdinal >= @Ordinal AND s.TargetId IS NOT NULL
          AND NOT EXISTS (SELECT 1 FROM broker._AnalysisNodes AS n WITH (NOLOCK) WHERE n.QueueId = s.QueueId AND n.ObjectId = s.TargetId AND n.Operation = s.Operation)
        ORDER BY s.StatementOrdinal, s.Ordinal;
    END;
    SELECT @Reason = COALESCE(@Reason, ErrorAfterWrite, WriteAfterError, CASE WHEN CanWrite = 1 OR CanRaise = 1 THEN @RecursionReason END)
    FROM broker._AnalysisNodes WITH (NOLOCK) WHERE QueueId = @QueueId AND NodeId = 1;
END;
