-- Renders sql/templates/Wrapper.sql for the current signature of @QueueId.
CREATE OR ALTER PROCEDURE broker._RenderWrapper
    @QueueId int,
    @Text    broker.LongText OUTPUT
AS
BEGIN
    DECLARE @SignatureId uniqueidentifier, @Wrapper nvarchar(700), @SurviveRollback bit, @OrderingParameter nvarchar(256), @CanInsert bit,
            @Parameters nvarchar(max), @SenderAssignments nvarchar(max), @Members nvarchar(max), @OrderingKey nvarchar(max), @OrderingKeyType nvarchar(256),
            @QuoteJson nvarchar(max), @AssignCallId nvarchar(max), @NewLine nvarchar(10) = NCHAR(10) + SPACE(4);
    SELECT @SignatureId = s.SignatureId, @Wrapper = broker._WrapperName(q.Handler), @SurviveRollback = q.SurviveRollback, @OrderingParameter = q.OrderingParameter
    FROM broker._Queues AS q JOIN broker._Signatures AS s ON s.QueueId = q.QueueId WHERE q.QueueId = @QueueId AND s.IsCurrent = 1;
    SELECT @QuoteJson = QuoteJson, @AssignCallId = AssignCallId FROM broker._InlineCode;

    -- A sender parameter is optional, and takes the procedure's default only if the session has no value either.
    -- Members are joined sixteen at a time, which keeps a long list's expression shallow. No NULL is concatenated, which a caller's settings could change.
    SELECT @Parameters = STRING_AGG(CAST(CONCAT(@NewLine, Name, N' ', WrapperType,
                             CASE WHEN SenderExpression IS NULL THEN N' = ' + DefaultText ELSE N' = NULL' END, N',') AS nvarchar(max)), N'') WITHIN GROUP (ORDER BY Ordinal),
           @SenderAssignments = STRING_AGG(CAST(CASE WHEN SenderExpression IS NOT NULL THEN CONCAT(
                             SetIfNull, SenderExpression, N';', SetIfNull + NULLIF(DefaultExpression, N'NULL') + N';') END AS nvarchar(max)), N'') WITHIN GROUP (ORDER BY Ordinal),
           @Members = STRING_AGG(CAST(CONCAT(CASE WHEN Ordinal = 1 THEN N'(N''{' WHEN Ordinal % 16 = 1 THEN N') + (N'',' ELSE N'+ N'',' END,
                             N'"', SUBSTRING(Name, 2, 127), N'":'' + CASE WHEN ', Name, N' IS NULL THEN N''null'' ELSE ', JsonValue, N' END') AS nvarchar(max)), N'
        ') WITHIN GROUP (ORDER BY Ordinal)
    FROM (SELECT p.Ordinal, p.Name, p.DefaultText, broker._GetDefaultExpression(p.DefaultText) AS DefaultExpression,
                 broker._GetWrapperType(p.TypeName, p.Declaration) AS WrapperType, broker._GetSenderExpression(p.Name, p.TypeName) AS SenderExpression,
                 CONCAT(@NewLine, N'IF ', p.Name, N' IS NULL SET ', p.Name, N' = ') AS SetIfNull,
                 broker._FormatString(CASE WHEN p.TypeName IN (N'integer', N'bit') THEN N'{1}' ELSE @QuoteJson END,
                                      broker._FormatString(c.EncodeExpression, p.Name, NULL, NULL), NULL, NULL) AS JsonValue
          FROM broker._Parameters AS p JOIN broker._TypeCodecs AS c ON c.TypeName = p.TypeName WHERE p.SignatureId = @SignatureId) AS Described;

    -- The key is the value that the procedure gets. A number is the same in its wider type, where it cannot overflow.
    SELECT @OrderingKeyType = p.TypeName, @OrderingKey = N'LEFT(' + broker._FormatString(c.EncodeExpression,
               CASE WHEN p.TypeName IN (N'integer', N'decimal', N'numeric', N'smallmoney') THEN p.Name
                    ELSE CONCAT(N'CAST(', p.Name, N' AS ', p.Declaration, N')') END, NULL, NULL) + N', 200)'
    FROM broker._Parameters AS p JOIN broker._TypeCodecs AS c ON c.TypeName = p.TypeName WHERE p.SignatureId = @SignatureId AND p.Name = @OrderingParameter;

    SET @CanInsert = CASE WHEN @OrderingKey IS NULL AND @SurviveRollback = 0 THEN 1 ELSE 0 END;
    -- On SQL Server, a wrapper of another owner has no right to the broker's tables.
    IF broker._IsSqlServer() = 1
        IF (SELECT COUNT(DISTINCT principal_id) FROM sys.schemas WHERE name IN (N'broker', PARSENAME(@Wrapper, 2))) > 1
           OR EXISTS (SELECT 1 FROM sys.objects WHERE object_id = OBJECT_ID(@Wrapper) AND principal_id IS NOT NULL)
            SET @CanInsert = 0;

    DECLARE @Values nvarchar(max) = (
        SELECT @Wrapper AS [WrapperName], COALESCE(@Parameters, N'') AS [Parameters], COALESCE(@SenderAssignments, N'') AS [AssignSenderParameters],
               COALESCE(@Members + N') + N''}''', N'N''{}''') AS [EncodeArguments], CAST(@CanInsert AS int) AS [CanInsert], @AssignCallId AS [AssignCallId],
               CAST(@SignatureId AS nvarchar(36)) AS [SignatureId], COALESCE(@OrderingKey, N'NULL') AS [OrderingKey],
               COALESCE(broker._QuoteString(@OrderingKeyType), N'NULL') AS [OrderingKeyType],
               CASE WHEN @SurviveRollback = 1 THEN N'_SendSurvivingCall' ELSE N'_SendCall' END AS [SendProcedure]
        FOR JSON PATH, WITHOUT_ARRAY_WRAPPER);
    EXEC broker._RenderTemplate N'Wrapper', @Text OUTPUT, @Values = @Values;
END;
