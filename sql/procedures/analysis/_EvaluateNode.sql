-- Follows every path through a node's steps, and records its effects for its callers. @Reason is set if the node needs the OWN mode whoever calls it.
-- @State has a bit for each thing that is true on some path to the present step, so paths join by OR, and 0 means unreachable.
CREATE OR ALTER PROCEDURE broker._EvaluateNode
    @QueueId         int,
    @NodeId          int,
    @Reason          nvarchar(1000) OUTPUT,
    @RecursionReason nvarchar(1000) OUTPUT,
    @LeavesCursor    bit OUTPUT
AS
BEGIN
    -- A path without an error is @Idle or @InTransaction. One that has run past a RAISERROR is @Raised. Higher bits are global cursors.
    DECLARE @Idle int = 1, @InTransaction int = 2, @Running int = 3, @Raised int = 4, @CommittedWrite int = 8, @UncommittedWrite int = 16, @Committed int = 32,
            @FirstCursor int = 64, @CursorNames nvarchar(max) = N'', @CursorBit int,
            @ObjectType varchar(10), @ModuleName nvarchar(600), @State int, @StatementState int, @CatchState int = 0, @LoopState int = 0, @ExitState int = 0,
            -- The open blocks, innermost first. A frame is a kind in 12 characters and a saved state in 10.
            @Stack nvarchar(max) = N'', @Block varchar(12), @SavedState int, @PushedBlock varchar(12), @IsComplete bit = 0,
            @TryDepth int = 0, @CatchDepth int = 0, @LoopDepth int = 0, @Guard nvarchar(1000), @StatementKind varchar(30), @PreviousKind varchar(30),
            @IsStatement bit, @Line int, @Kind varchar(30), @Detail nvarchar(1000), @Hazard varchar(30), @IsRecursive bit,
            @Writes bit, @Raises bit, @Returns bit, @ReturnsAfterError bit, @ReturnsOutsideCatch bit, @Commits bit, @RollsBack bit,
            @CalleeErrorAfterWrite nvarchar(1000), @CalleeWriteAfterError nvarchar(1000), @ErrorAfterWrite nvarchar(1000), @WriteAfterError nvarchar(1000),
            @CanWrite bit = 0, @CanRaise bit = 0, @CanReturnOutsideCatch bit = 0, @CanCommit bit = 0, @CanRollBack bit = 0;
    SELECT @ObjectType = ObjectType, @ModuleName = ModuleName FROM broker._AnalysisNodes WITH (NOLOCK) WHERE QueueId = @QueueId AND NodeId = @NodeId;
    -- A write and its triggers are one transaction.
    SET @State = CASE WHEN @ObjectType IN ('TABLE', 'VIEW') THEN @InTransaction ELSE @Idle END;
    SET @StatementState = @State;
    -- A severity in a variable is taken to be an error's only if it may come from ERROR_SEVERITY().
    DECLARE @ReadsSeverity int = (SELECT COUNT(*) FROM broker._AnalysisSteps WITH (NOLOCK) WHERE QueueId = @QueueId AND NodeId = @NodeId AND Detail = N'ERROR_SEVERITY');

    DECLARE Steps CURSOR LOCAL STATIC FOR
        SELECT CASE s.Ordinal WHEN s.StatementOrdinal THEN 1 ELSE 0 END, s.Line, s.Kind,
               CASE WHEN s.Kind IN ('UNRESOLVED', 'EXTERNAL') AND s.Operation IS NOT NULL
                    THEN CONCAT(s.Qualifier + N'.', s.SchemaName + N'.', s.Detail COLLATE DATABASE_DEFAULT) ELSE s.Detail COLLATE DATABASE_DEFAULT END,
               (SELECT h.Kind FROM broker._Hazards AS h WHERE h.Kind = s.Kind),
               CASE WHEN n.IsEvaluated = 0 AND n.ObjectType = 'PROCEDURE' THEN 1 ELSE 0 END,
               CASE WHEN n.CanWrite = 1 OR s.Kind = 'WRITE' THEN 1 ELSE 0 END,
               CASE WHEN n.CanRaise = 1 OR s.Kind IN ('THROW', 'RAISERROR', 'RAISERROR_VARIABLE') THEN 1 ELSE 0 END,
               -- A trigger that always raises may be disabled, so only a call can be sure not to return.
               CASE WHEN (n.CanReturn = 0 AND s.Operation = 'EXECUTE') OR s.Kind IN ('THROW', 'RAISERROR')
                      OR (s.Kind = 'RAISERROR_VARIABLE' AND @ReadsSeverity > 0) THEN 0 ELSE 1 END,
               CASE WHEN n.CanReturnAfterError = 1 OR s.Kind IN ('RAISERROR', 'RAISERROR_VARIABLE') THEN 1 ELSE 0 END,
               n.CanReturnOutsideCatch, n.CanCommit, n.CanRollBack, n.ErrorAfterWrite, n.WriteAfterError
        FROM broker._AnalysisSteps AS s WITH (NOLOCK)
        LEFT JOIN broker._AnalysisNodes AS n WITH (NOLOCK) ON n.QueueId = s.QueueId AND n.ObjectId = s.TargetId AND n.Operation = s.Operation
        WHERE s.QueueId = @QueueId AND s.NodeId = @NodeId AND s.Kind NOT IN ('IGNORED', 'CONTEXT_FUNCTION', 'CONTEXT_KEY', 'BEGIN_CATCH')
        ORDER BY s.StatementOrdinal, s.Ordinal, s.TargetId;
    OPEN Steps;
    WHILE @Hazard IS NULL AND COALESCE(@Kind, '') <> 'END_MODULE'
    BEGIN
        FETCH NEXT FROM Steps INTO @IsStatement, @Line, @Kind, @Detail, @Hazard, @IsRecursive, @Writes, @Raises, @Returns, @ReturnsAfterError,
            @ReturnsOutsideCatch, @Commits, @RollsBack, @CalleeErrorAfterWrite, @CalleeWriteAfterError;
        IF @@FETCH_STATUS <> 0 SELECT @IsStatement = 1, @Kind = 'END_MODULE', @Writes = 0, @Raises = 0, @Returns = 1, @IsRecursive = 0, @Commits = 0;
        IF @Kind = 'TRANSACTION_STATE' AND @StatementKind = 'GUARD' SET @Hazard = NULL;
        IF @Hazard IS NOT NULL BREAK;

        IF @IsStatement = 1
        BEGIN
            -- A complete statement ends the IF, ELSE and WHILE blocks whose body it is. Then END and ELSE take their own block.
            WHILE 1 = 1
            BEGIN
                SELECT @Block = RTRIM(SUBSTRING(@Stack, 1, 12)), @SavedState = CAST(NULLIF(SUBSTRING(@Stack, 13, 10), N'') AS int) - 1000000000;
                IF @IsComplete = 0 OR @Block NOT IN ('IF', 'ELSE', 'WHILE', 'GUARD') OR (@Block = 'IF' AND @Kind = 'ELSE') BREAK;
                SELECT @Stack = SUBSTRING(@Stack, 23, 1000000), @State = @State | @SavedState | CASE @Block WHEN 'WHILE' THEN @LoopState ELSE 0 END,
                       @LoopDepth = @LoopDepth - CASE @Block WHEN 'WHILE' THEN 1 ELSE 0 END, @Guard = CASE WHEN @Block <> 'GUARD' THEN @Guard END;
            END;
            IF @Block <> CASE @Kind WHEN 'ELSE' THEN 'IF' WHEN 'END' THEN 'BEGIN' WHEN 'END_TRY' THEN 'TRY' WHEN 'END_CATCH' THEN 'CATCH' WHEN 'END_MODULE' THEN '' END
                SELECT @Hazard = 'UNSUPPORTED', @Detail = N'BEGIN, END or ELSE';
            IF @Kind IN ('ELSE', 'END', 'END_TRY', 'END_CATCH') SET @Stack = SUBSTRING(@Stack, 23, 1000000);
            IF @Guard IS NOT NULL AND @Kind NOT IN ('BEGIN', 'END', 'PRINT', 'ROLLBACK', 'COMMIT')
                SELECT @Hazard = 'TRANSACTION_STATE', @Detail = N'@@TRANCOUNT or XACT_STATE() for more than a ROLLBACK';
            IF @Hazard IS NOT NULL BREAK;

            SELECT @PreviousKind = CASE WHEN @StatementKind = 'BEGIN' THEN @PreviousKind ELSE @StatementKind END, @StatementState = @State,
                   @LoopState = CASE WHEN @LoopDepth = 0 THEN 0 WHEN @Kind IN ('BREAK', 'CONTINUE') THEN @LoopState | @State ELSE @LoopState END,
                   @PushedBlock = CASE WHEN @Kind IN ('IF', 'ELSE', 'WHILE', 'BEGIN', 'GUARD') THEN @Kind WHEN @Kind = 'IF_NO_ERROR' THEN 'IF'
                                       WHEN @Kind = 'BEGIN_TRY' THEN 'TRY' WHEN @Kind = 'END_TRY' THEN 'CATCH' END;
            SELECT @StatementKind = @Kind, @IsComplete = CASE WHEN @PushedBlock IS NULL THEN 1 ELSE 0 END;
            IF @PushedBlock IS NOT NULL
                SET @Stack = CONCAT(SUBSTRING(@PushedBlock + SPACE(12), 1, 12), 1000000000 + CASE @PushedBlock WHEN 'TRY' THEN @CatchState WHEN 'GUARD' THEN 0 ELSE @State END, @Stack);

            IF @Kind IN ('OTHER', 'IF', 'WHILE', 'GLOBAL_CURSOR')
            BEGIN
                -- A statement that only reads can fail too. If that follows a write, the procedure is undone whole, as a plain one is.
                SET @CatchState = @CatchState | (@State & @Running);
                IF @Kind = 'WHILE' SET @LoopDepth = @LoopDepth + 1;
            END
            ELSE IF @Kind = 'ELSE' SET @State = @SavedState;
            ELSE IF @Kind = 'GUARD' SET @Guard = COALESCE(@Detail, N'');
            ELSE IF @Kind = 'BEGIN_TRY' SELECT @TryDepth = @TryDepth + 1, @CatchState = 0;
            ELSE IF @Kind = 'END_TRY'
            BEGIN
                SET @State = CASE WHEN @CatchState = 0 THEN @State ELSE @CatchState END;
                SELECT @CatchState = @SavedState, @TryDepth = @TryDepth - 1, @CatchDepth = @CatchDepth + 1;
            END
            ELSE IF @Kind = 'END_CATCH'
                SELECT @Hazard = CASE WHEN @State & @Running > 0 THEN 'CATCH_SWALLOWS' END, @State = @State | @SavedState, @CatchDepth = @CatchDepth - 1;
            ELSE IF @Kind IN ('BEGIN_TRANSACTION', 'COMMIT', 'ROLLBACK')
            BEGIN
                IF @ObjectType = 'TRIGGER' OR @LoopDepth > 0 OR CASE WHEN @CatchDepth > 0 THEN 1 ELSE 0 END <> CASE @Kind WHEN 'ROLLBACK' THEN 1 ELSE 0 END
                   OR (@Kind = 'BEGIN_TRANSACTION' AND @State & (@InTransaction | @Committed) > 0)
                   OR (@Kind = 'COMMIT' AND (@State & @Idle > 0 OR @Guard = N'DOOMED')) OR (@Kind = 'ROLLBACK' AND @Guard IS NULL AND @State & (@Idle | @Raised) > 0)
                    SET @Hazard = 'TRANSACTION_CONTROL';
                IF @Kind = 'COMMIT' AND @State & @Raised > 0 SET @WriteAfterError = COALESCE(@WriteAfterError, broker._DescribeHazard('WRITE_AFTER_ERROR', @ModuleName, @Line, NULL));
                IF @State & @Running > 0
                    SET @State = (@State & ~(@Running | @UncommittedWrite))
                               | CASE WHEN @Kind = 'BEGIN_TRANSACTION' THEN @InTransaction WHEN @Kind = 'ROLLBACK' THEN @Idle
                                      WHEN @State & @UncommittedWrite > 0 THEN @Idle | @Committed | @CommittedWrite ELSE @Idle | @Committed END;
                IF @Kind = 'ROLLBACK' SET @CanRollBack = 1; ELSE SET @CanCommit = 1;
            END
            ELSE IF @Kind = 'TRANSACTION_LOCK' AND @State & @Idle > 0 AND @ObjectType <> 'TRIGGER'
                SET @Hazard = 'SESSION_LOCK';
            ELSE IF @Kind IN ('RETURN', 'RETURN_NEGATIVE', 'RETURN_VALUE', 'END_MODULE')
            BEGIN
                SET @Hazard = CASE WHEN @CatchDepth > 0 AND @State & @Running > 0 THEN 'CATCH_SWALLOWS'
                                   WHEN @State & @InTransaction > 0 AND @ObjectType NOT IN ('TABLE', 'VIEW') THEN 'OPEN_TRANSACTION'
                                   WHEN @NodeId = 1 AND @Kind IN ('RETURN_NEGATIVE', 'RETURN_VALUE') AND @State & @CommittedWrite > 0 THEN 'CODE_AFTER_WRITE' END;
                IF @PreviousKind = 'IF_NO_ERROR' AND @State = @Idle SET @CanReturnOutsideCatch = 1; ELSE SET @ExitState = @ExitState | @State;
                SET @State = 0;
            END;
            IF @Kind IN ('GLOBAL_CURSOR', 'DEALLOCATE')
            BEGIN
                -- Each name has a slot of 130 characters, whose index gives its bit.
                SET @Detail = SUBSTRING(N'[' + @Detail + N']' + SPACE(130), 1, 130);
                IF CHARINDEX(@Detail, @CursorNames COLLATE Latin1_General_BIN2) = 0 SET @CursorNames = @CursorNames + @Detail;
                SET @CursorBit = CHARINDEX(@Detail, @CursorNames COLLATE Latin1_General_BIN2) / 130;
                IF @CursorBit > 20 SET @LeavesCursor = 1;
                ELSE IF @Kind = 'DEALLOCATE' SET @State = @State & ~(@FirstCursor * CAST(POWER(2, @CursorBit) AS int));
                ELSE IF @State > 0 SET @State = @State | (@FirstCursor * CAST(POWER(2, @CursorBit) AS int));
            END;
        END;

        IF @IsRecursive = 1 SET @RecursionReason = broker._DescribeHazard('RECURSION', @ModuleName, @Line, NULL);
        IF @Hazard IS NOT NULL OR @State = 0 OR (@Writes = 0 AND @Raises = 0 AND COALESCE(@Commits, 0) = 0) CONTINUE;

        -- The step writes, raises an error or has a transaction, itself or through its target. A statement that fails leaves no write of its own.
        SET @CatchState = @CatchState | @StatementState | CASE @RollsBack WHEN 1 THEN @Idle ELSE 0 END;
        IF @RollsBack = 1 SET @CanRollBack = 1;
        IF @Raises = 1
        BEGIN
            SET @CanRaise = 1;
            SET @ErrorAfterWrite = COALESCE(@ErrorAfterWrite, CASE WHEN @StatementState & @CommittedWrite > 0 THEN broker._DescribeHazard('ERROR_AFTER_WRITE', @ModuleName, @Line, NULL)
                                                                  WHEN @State & @Idle > 0 THEN @CalleeErrorAfterWrite END);
            IF @TryDepth = 0 SET @WriteAfterError = COALESCE(@WriteAfterError, @CalleeWriteAfterError);
        END;
        IF @Commits = 1 AND @State & @Idle > 0
        BEGIN
            IF @State & @Committed > 0 SELECT @Hazard = 'TRANSACTION_CONTROL', @Detail = N'a call that starts a second transaction';
            SELECT @State = @State | @Committed, @CanCommit = 1;
        END;
        IF @Writes = 1
        BEGIN
            SET @Hazard = CASE WHEN @CatchDepth > 0 THEN 'CATCH_WRITES' WHEN @LoopDepth > 0 THEN 'LOOP_WRITES' ELSE @Hazard END;
            IF @State & @Raised > 0 SET @WriteAfterError = COALESCE(@WriteAfterError, broker._DescribeHazard('WRITE_AFTER_ERROR', @ModuleName, @Line, NULL));
            SELECT @CanWrite = 1, @State = @State | CASE WHEN @State & @Idle > 0 THEN @CommittedWrite ELSE 0 END
                                                  | CASE WHEN @State & @InTransaction > 0 THEN @UncommittedWrite ELSE 0 END;
        END;
        IF @ReturnsAfterError = 1 AND @TryDepth = 0 AND @CatchDepth = 0 AND @State & @InTransaction > 0 AND @ObjectType = 'PROCEDURE'
            SET @WriteAfterError = COALESCE(@WriteAfterError, broker._DescribeHazard('WRITE_AFTER_ERROR', @ModuleName, @Line, NULL));
        SET @State = CASE WHEN @Returns = 1 OR (@ReturnsOutsideCatch = 1 AND @CatchDepth = 0) THEN @State ELSE 0 END
                   | CASE WHEN @ReturnsAfterError = 1 AND @TryDepth = 0 THEN @Raised ELSE 0 END;
    END;
    CLOSE Steps;
    DEALLOCATE Steps;

    IF @Hazard IS NOT NULL SET @Reason = broker._DescribeHazard(@Hazard, @ModuleName, @Line, @Detail);
    IF @ExitState >= @FirstCursor SET @LeavesCursor = 1;
    UPDATE n
    SET IsEvaluated = 1, CanWrite = @CanWrite, CanRaise = @CanRaise, CanReturn = CASE WHEN @ExitState & @Running > 0 THEN 1 ELSE 0 END,
        CanReturnAfterError = CASE WHEN @ExitState & @Raised > 0 THEN 1 ELSE 0 END, CanReturnOutsideCatch = @CanReturnOutsideCatch,
        CanCommit = @CanCommit, CanRollBack = @CanRollBack, ErrorAfterWrite = @ErrorAfterWrite, WriteAfterError = @WriteAfterError
    FROM broker._AnalysisNodes AS n WITH (FORCESEEK) WHERE n.QueueId = @QueueId AND n.NodeId = @NodeId;
END;
