-- Records a node's steps from its text: each statement of a procedure or trigger, and in any text the references to objects
-- and to the session. T-SQL needs no semicolons, so a statement ends where a keyword that cannot continue it starts another.
CREATE OR ALTER PROCEDURE broker._ParseModule
    @QueueId    int,
    @NodeId     int,
    @ObjectType varchar(10),
    @Operation  varchar(10),
    @Definition nvarchar(max)
AS
BEGIN
    DECLARE @HasStatements bit = CASE WHEN @ObjectType IN ('PROCEDURE', 'TRIGGER') THEN 1 ELSE 0 END, @Tokens nvarchar(max) = broker._ScanTokens(@Definition, 0),
            @Ordinal int, @Line int, @Class varchar(20), @Token nvarchar(1000), @Word nvarchar(300), @Previous nvarchar(300), @Next nvarchar(300),
            @Depth int = 0, @CaseDepth int = 0, @CatchDepth int = 0, @Kind varchar(30), @Detail nvarchar(1000), @StepOperation varchar(10),
            -- The present statement. @Verb is its main keyword, and @Awaited names the clause that must still come.
            @StatementOrdinal int = 0, @StatementLine int, @Text nvarchar(1000), @Verb nvarchar(300) = N'', @Awaited varchar(10) = '',
            -- '1' within a FROM clause, where a comma precedes a table. The stack has this flag for each enclosing parenthesis.
            @FromFlag char(1) = '0', @FromStack varchar(8000) = '',
            -- The operation that the next name at @NameDepth undergoes, and the last name read.
            @NameOperation varchar(10), @NameDepth int, @Qualifier nvarchar(600), @Schema nvarchar(256), @Name nvarchar(256), @SourceOrdinal int,
            -- The target of the statement, which may be an alias that its FROM clause defines.
            @TargetOrdinal int, @TargetQualifier nvarchar(600), @TargetSchema nvarchar(256), @TargetName nvarchar(256), @Alias nvarchar(256),
            @InsertOrdinal int = 0, @Columns nvarchar(max), @ExpectsKey bit = 0;
    DECLARE @IsInHeader bit = @HasStatements, @IsFired bit = CASE @ObjectType WHEN 'TRIGGER' THEN 0 ELSE 1 END;
    DECLARE Tokens CURSOR LOCAL STATIC FOR
        SELECT Ordinal, Line, Class, Token, Word, PreviousWord, NextWord FROM broker._ClassifyTokens(@Tokens) ORDER BY Ordinal;
    OPEN Tokens;
    WHILE 1 = 1
    BEGIN
        FETCH NEXT FROM Tokens INTO @Ordinal, @Line, @Class, @Token, @Word, @Previous, @Next;
        IF @@FETCH_STATUS <> 0 SELECT @Class = 'STATEMENT', @Word = NULL, @Depth = 0, @CaseDepth = 0, @IsInHeader = 0;
        IF @IsInHeader = 1
        BEGIN
            IF @Word = @Operation SET @IsFired = 1;
            IF @Word = N'AS' AND UNICODE(@Previous) <> 64 AND @Previous NOT IN (N'EXEC', N'EXECUTE') SET @IsInHeader = 0;
            IF @IsInHeader = 0 AND @IsFired = 0 BREAK;
            CONTINUE;
        END;

        IF @Class = 'STATEMENT'
        BEGIN
            IF @Word = N'END' AND @CaseDepth > 0
                SET @CaseDepth = @CaseDepth - 1;
            ELSE IF @HasStatements = 0 OR @Depth > 0 OR @CaseDepth > 0
            BEGIN
                IF @Word IS NULL BREAK;
                IF @Word = N'SELECT' SELECT @FromFlag = '0', @NameOperation = NULLIF(@NameOperation, 'READ');
                IF @HasStatements = 1 AND @Previous = N'(' AND @Next NOT IN (N'(', N'JOIN', N'UNION') AND @Word IN (N'INSERT', N'UPDATE', N'DELETE', N'MERGE', N'RECEIVE', N'GET')
                    SELECT @Kind = 'UNSUPPORTED', @Detail = @Word;
            END
            ELSE IF @Word IS NOT NULL AND (
                   (@Word = N'UPDATE' AND (@Next = N'(' OR (@Previous = N'FOR' AND @Verb <> N''))) OR (@Word = N'MERGE' AND @Next IN (N'JOIN', N'UNION'))
                OR (@Word = N'SELECT' AND @Previous IN (N'UNION', N'ALL', N'EXCEPT', N'INTERSECT', N'FOR')) OR (@Word = N'FETCH' AND @Previous IN (N'ROW', N'ROWS'))
                OR (@Word = N'IF' AND @Verb IN (N'DROP', N'ALTER') AND @Previous IN (N'TABLE', N'INDEX', N'COLUMN', N'CONSTRAINT'))
                OR (@Verb = N'ALTER' AND @Next IN (N'COLUMN', N'CONSTRAINT'))
                OR (@Word = N'THROW' AND @Next IN (N';', N'END', N'ELSE') AND (@CatchDepth = 0 OR @Verb = N'SELECT')))
                SET @FromFlag = '0';
            ELSE IF @Word IS NOT NULL AND @Verb = N'MERGE'
            BEGIN
                IF @Word IN (N'INSERT', N'UPDATE', N'DELETE')
                    SELECT @Kind = 'REFERENCE', @StepOperation = @Word, @Qualifier = @TargetQualifier, @Schema = @TargetSchema, @Detail = @TargetName;
            END
            ELSE
            BEGIN
                IF (@Awaited = 'SET' AND @Word = N'SET') OR (@Awaited = 'ROWS' AND @Word IN (N'SELECT', N'EXEC', N'EXECUTE'))
                    SET @Awaited = '';
                ELSE
                BEGIN
                    IF @Word IS NULL OR @Verb <> N'WITH'
                    BEGIN
                        IF @StatementOrdinal > 0
                        BEGIN
                            IF @Text IS NULL SET @Kind = 'OTHER';
                            ELSE EXEC broker._ClassifyStatement @Text, @Kind OUTPUT, @Detail OUTPUT;
                            INSERT INTO broker._AnalysisSteps (QueueId, NodeId, StatementOrdinal, Ordinal, Line, Kind, Detail)
                            VALUES (@QueueId, @NodeId, @StatementOrdinal, @StatementOrdinal, @StatementLine, @Kind, @Detail);
                        END;
                        IF @Word IS NULL BREAK;
                        SELECT @StatementOrdinal = @Ordinal, @StatementLine = @Line, @Kind = NULL, @Detail = NULL,
                               @Text = CASE WHEN @Word NOT IN (N'SELECT', N'INSERT', N'UPDATE', N'DELETE', N'MERGE', N'WITH', N'FETCH') THEN N'' END,
                               @CatchDepth = @CatchDepth + CASE WHEN @Next <> N'CATCH' THEN 0 WHEN @Word = N'BEGIN' THEN 1 WHEN @Word = N'END' THEN -1 ELSE 0 END;
                    END;
                    SELECT @Verb = @Word, @Awaited = CASE @Word WHEN N'UPDATE' THEN 'SET' WHEN N'INSERT' THEN 'ROWS' ELSE '' END, @TargetOrdinal = NULL, @Alias = NULL;
                END;
                SELECT @FromFlag = '0', @NameDepth = 0, @InsertOrdinal = 0,
                       @NameOperation = CASE WHEN @Word IN (N'INSERT', N'UPDATE', N'DELETE', N'MERGE') THEN @Word
                                             WHEN @Word IN (N'EXEC', N'EXECUTE') AND @Next <> N'AS' THEN 'EXECUTE' END;
                IF @NameOperation = 'EXECUTE' AND @Next = N'(' SELECT @Kind = 'DYNAMIC_SQL', @NameOperation = NULL;
                IF @Word = N'UPDATE' AND @Next = N'STATISTICS' SELECT @Kind = 'NONTRANSACTIONAL', @Detail = N'UPDATE STATISTICS', @NameOperation = NULL, @Awaited = '';
            END;
        END
        ELSE IF @Class = 'SYMBOL'
        BEGIN
            IF @Word = N'('
            BEGIN
                SET @Depth = @Depth + 1;
                SELECT @FromStack = @FromFlag + @FromStack, @FromFlag = '0';
                IF @NameOperation = 'READ' SET @NameDepth = @Depth; -- Joins may stand in parentheses.
                IF @InsertOrdinal > 0 AND @Depth = 1 AND @Previous <> N'WITH' AND @Next <> N'SELECT' SET @Columns = N'';
            END
            ELSE IF @Word = N')'
            BEGIN
                SET @Depth = @Depth - 1;
                SELECT @FromFlag = SUBSTRING(@FromStack, 1, 1), @FromStack = SUBSTRING(@FromStack, 2, 8000);
                IF @Columns IS NOT NULL
                BEGIN
                    UPDATE s SET ColumnList = @Columns FROM broker._AnalysisSteps AS s WITH (FORCESEEK)
                    WHERE s.QueueId = @QueueId AND s.NodeId = @NodeId AND s.StatementOrdinal = @StatementOrdinal AND s.Ordinal = @InsertOrdinal;
                    SELECT @Columns = NULL, @InsertOrdinal = 0;
                END;
            END
            ELSE IF @Word = N',' AND @FromFlag = '1'
                SELECT @NameOperation = 'READ', @NameDepth = @Depth;
            ELSE IF @Word = N'.' AND @Previous = N'.'
                SELECT @Qualifier = COALESCE(@Qualifier + N'.', N'') + @Name, @Schema = NULL, @Name = NULL;
            ELSE IF @Word = N';'
                SELECT @Verb = N'', @Awaited = '', @FromFlag = '0', @NameOperation = NULL;
        END
        ELSE IF @Class IN ('NAME', 'VARIABLE')
        BEGIN
            IF UNICODE(@Token) IN (34, 91)
            BEGIN
                SET @Token = broker._UnquoteToken(@Token);
                SET @Word = N'[' + UPPER(@Token COLLATE Latin1_General_BIN2);
            END;
            IF @Alias = @Token AND @Depth = 0 AND @Ordinal = @SourceOrdinal + CASE @Previous WHEN N'AS' THEN 2 ELSE 1 END
                SET @Kind = 'ALIAS';
            ELSE IF @Previous = N'.'
                SELECT @Qualifier = COALESCE(@Qualifier + N'.' + @Schema, @Qualifier, @Schema), @Schema = @Name, @Name = @Token;
            ELSE IF @Next = N'.' OR @NameOperation IS NOT NULL
                SELECT @Qualifier = NULL, @Schema = NULL, @Name = @Token;

            IF @Next = N'.' OR @Kind = 'ALIAS' SET @StepOperation = NULL;
            ELSE IF @Columns IS NOT NULL SET @Columns = @Columns + N'[' + UPPER(@Token COLLATE Latin1_General_BIN2) + N']';
            ELSE IF @NameOperation IS NOT NULL AND @Depth = @NameDepth AND NOT (@Class = 'VARIABLE' AND @Next = N'=')
            BEGIN
                SELECT @Kind = 'REFERENCE', @Detail = @Name, @StepOperation = @NameOperation, @NameOperation = NULL;
                IF @StepOperation = 'READ'
                BEGIN
                    SET @SourceOrdinal = @Ordinal;
                    IF @Alias = @Name AND @Depth = 0 SET @Kind = 'ALIAS';
                END
                ELSE IF @Verb = N'SELECT' AND UNICODE(@Name) <> 35
                    SELECT @Kind = 'DEFINITION', @Detail = N'SELECT INTO';
                ELSE IF @TargetOrdinal IS NULL
                    SELECT @TargetOrdinal = @Ordinal, @TargetQualifier = @Qualifier, @TargetSchema = @Schema, @TargetName = @Name,
                           @Alias = CASE WHEN @Schema IS NULL AND @StepOperation IN ('UPDATE', 'DELETE') THEN @Name END,
                           @StepOperation = CASE @StepOperation WHEN 'MERGE' THEN 'READ' ELSE @StepOperation END;
            END
            ELSE IF @Previous = N'.' AND @Next = N'('
                SELECT @Kind = 'REFERENCE', @Detail = @Name, @StepOperation = 'INVOKE';
            IF UNICODE(@Token) = 35 AND SUBSTRING(@Token, 2, 1) = N'#' SELECT @Kind = 'GLOBAL_TABLE', @Detail = @Token;
            IF @Word IN (N'LOGIN_NAME', N'ORIGINAL_LOGIN_NAME', N'LOGINAME', N'HOST_NAME', N'HOSTNAME', N'CLIENT_NET_ADDRESS', N'PROGRAM_NAME') AND @Kind IS NULL
                SELECT @Kind = 'SESSION_COLUMN', @Detail = @Word;
        END
        ELSE IF @Class = 'KEYWORD'
        BEGIN
            IF @Word = N'CASE'
                SET @CaseDepth = @CaseDepth + 1;
            ELSE IF @Word IN (N'FROM', N'JOIN', N'APPLY', N'USING') AND @Verb <> N'FETCH' AND @Previous <> N'DISTINCT'
            BEGIN
                IF COALESCE(@NameOperation, '') <> 'DELETE' SELECT @NameOperation = 'READ', @NameDepth = @Depth, @FromFlag = '1', @InsertOrdinal = 0;
            END
            ELSE IF @Word = N'INTO' AND @NameOperation IS NULL AND @Verb <> N'FETCH' AND @HasStatements = 1
                SELECT @NameOperation = 'INSERT', @NameDepth = @Depth;
            ELSE IF @Word IN (N'VALUES', N'WHERE', N'ORDER', N'GROUP')
            BEGIN
                SELECT @FromFlag = '0', @NameOperation = NULLIF(@NameOperation, 'READ');
                IF @Depth = 0 SELECT @InsertOrdinal = 0, @Awaited = CASE @Word WHEN N'VALUES' THEN '' ELSE @Awaited END;
            END
            ELSE IF @Word = N'DEFAULT'
                UPDATE s SET ColumnList = N'' FROM broker._AnalysisSteps AS s WITH (FORCESEEK)
                WHERE s.QueueId = @QueueId AND s.NodeId = @NodeId AND s.StatementOrdinal = @StatementOrdinal AND s.Operation IN ('INSERT', 'UPDATE');
            ELSE IF @Word = N'SESSION_CONTEXT'
                SET @ExpectsKey = 1;
            ELSE IF @Word IN (N'OPENQUERY', N'OPENROWSET', N'OPENDATASOURCE')
                SELECT @Kind = 'EXTERNAL', @Detail = @Word, @NameOperation = NULL;
        END
        ELSE IF @Class IN ('TRANSACTION_STATE', 'CONTEXT_FUNCTION')
            SELECT @Kind = @Class, @Detail = @Word;

        IF @ExpectsKey = 1 AND @Word NOT IN (N'SESSION_CONTEXT', N'(', N'N', N'CAST')
        BEGIN
            SELECT @ExpectsKey = 0, @Kind = 'DYNAMIC_CONTEXT_KEY', @Detail = N'SESSION_CONTEXT';
            IF @Class = 'STRING' AND @Next IN (N')', N'AS', N':') SELECT @Kind = 'CONTEXT_KEY', @Detail = broker._UnquoteToken(@Token);
        END;
        IF @Text IS NOT NULL
        BEGIN
            IF @Verb <> N'' AND @Word NOT IN (N'(', N')')
                SET @Text = SUBSTRING(@Text + CASE WHEN @Class = 'STRING' AND UPPER(@Token COLLATE Latin1_General_BIN2) IN (N'''SESSION''', N'''TRANSACTION''')
                                                   THEN UPPER(SUBSTRING(@Token COLLATE Latin1_General_BIN2, 1, LEN(@Token) - 1)) ELSE @Word END + N' ', 1, 900);
        END;
        IF @Kind IS NULL CONTINUE;

        IF @Kind = 'ALIAS'
            UPDATE s SET Qualifier = @Qualifier, SchemaName = @Schema, Detail = @Name FROM broker._AnalysisSteps AS s WITH (FORCESEEK)
            WHERE s.QueueId = @QueueId AND s.NodeId = @NodeId AND s.StatementOrdinal = @StatementOrdinal AND s.Ordinal = @TargetOrdinal;
        ELSE
            -- A step at a statement's first token takes the next ordinal, so that it is not mistaken for the statement.
            INSERT INTO broker._AnalysisSteps (QueueId, NodeId, StatementOrdinal, Ordinal, Line, Kind, Detail, IsInCatch, Operation, Qualifier, SchemaName)
            VALUES (@QueueId, @NodeId, @StatementOrdinal, CASE @Ordinal WHEN @StatementOrdinal THEN @Ordinal + 1 ELSE @Ordinal END, @Line, @Kind, @Detail,
                    CASE WHEN @CatchDepth > 0 THEN 1 ELSE 0 END, @StepOperation, @Qualifier, @Schema);
        SELECT @InsertOrdinal = CASE WHEN @Kind <> 'REFERENCE' THEN @InsertOrdinal WHEN @StepOperation = 'INSERT' THEN @Ordinal ELSE 0 END, @Kind = NULL, @Detail = NULL;
    END;
    CLOSE Tokens;
    DEALLOCATE Tokens;
END;
