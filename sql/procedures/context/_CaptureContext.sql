-- Writes the caller's values of some SESSION_CONTEXT keys as JSON, each with its type: {"Keys":"TenantId, UserId","Values":{"TenantId":"int:42"}}.
-- Keys tells a value that was NULL from one that was not captured. It writes to no table and opens no cursor, so a doomed transaction can call it.
CREATE OR ALTER PROCEDURE broker._CaptureContext
    @Keys    nvarchar(4000),
    @Context broker.LongText OUTPUT
AS
BEGIN
    DECLARE @RemainingKeys nvarchar(max) = broker._SeparateList(@Keys), @KeyEnd int, @Key nvarchar(128), @BaseType nvarchar(128), @Text nvarchar(max),
            @Float float, @Binary varbinary(8000), @Statement nvarchar(max), @Members nvarchar(max) = N'';
    WHILE 1 = 1
    BEGIN
        SET @KeyEnd = CHARINDEX(NCHAR(31), @RemainingKeys COLLATE Latin1_General_BIN2);
        IF COALESCE(@KeyEnd, 0) = 0 BREAK;
        SET @Key = LEFT(@RemainingKeys COLLATE Latin1_General_BIN2, @KeyEnd - 1);
        SET @RemainingKeys = SUBSTRING(@RemainingKeys COLLATE Latin1_General_BIN2, @KeyEnd + 1, 4000);
        IF @KeyEnd = 1 CONTINUE;
        SET @BaseType = CAST(SQL_VARIANT_PROPERTY(SESSION_CONTEXT(@Key), 'BaseType') AS nvarchar(128));
        IF @BaseType IS NULL CONTINUE;

        -- Babelfish switches to PostgreSQL's dialect after dynamic SQL that reads SESSION_CONTEXT, so every read is static.
        IF @BaseType IN (N'float', N'real', N'binary', N'varbinary')
        BEGIN
            IF @BaseType IN (N'float', N'real') SET @Float = CAST(SESSION_CONTEXT(@Key) AS float);
            ELSE SET @Binary = CAST(SESSION_CONTEXT(@Key) AS varbinary(8000));
            SET @Statement = (SELECT N'SET @Text = ' + broker._FormatString(EncodeExpression, CASE WHEN BaseType IN (N'float', N'real') THEN N'@Float' ELSE N'@Binary' END, NULL, NULL)
                              FROM broker._ContextTypes WHERE BaseType = @BaseType);
            EXEC sp_executesql @Statement, N'@Float float, @Binary varbinary(8000), @Text nvarchar(max) OUTPUT', @Float, @Binary, @Text OUTPUT;
        END
        ELSE IF @BaseType IN (N'varchar', N'char') SET @Text = CAST(SESSION_CONTEXT(@Key) AS varchar(8000));
        ELSE IF @BaseType = N'bit' SET @Text = CAST(CAST(CAST(SESSION_CONTEXT(@Key) AS bit) AS int) AS nvarchar(50));
        ELSE IF @BaseType IN (N'money', N'smallmoney') SET @Text = CAST(CAST(CAST(SESSION_CONTEXT(@Key) AS money) AS decimal(19, 4)) AS nvarchar(50));
        ELSE IF @BaseType = N'date' SET @Text = CAST(CAST(SESSION_CONTEXT(@Key) AS date) AS nvarchar(50));
        ELSE IF @BaseType = N'time' SET @Text = CAST(CAST(SESSION_CONTEXT(@Key) AS time) AS nvarchar(50));
        ELSE IF @BaseType IN (N'datetime2', N'datetime', N'smalldatetime') SET @Text = CAST(CAST(SESSION_CONTEXT(@Key) AS datetime2) AS nvarchar(50));
        ELSE IF @BaseType = N'datetimeoffset' SET @Text = CAST(CAST(SESSION_CONTEXT(@Key) AS datetimeoffset) AS nvarchar(50));
        ELSE SET @Text = CAST(SESSION_CONTEXT(@Key) AS nvarchar(4000));
        SET @Members = CONCAT(@Members, N',', broker._QuoteJson(@Key), N':', broker._QuoteJson(CONCAT(@BaseType, N':', @Text)));
    END;
    SET @Context = CONCAT(N'{"Keys":', broker._QuoteJson(@Keys), N',"Values":{', SUBSTRING(@Members, 2, 2000000000), N'}}');
END;
