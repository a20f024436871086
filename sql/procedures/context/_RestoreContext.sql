-- Sets each of the queue's SESSION_CONTEXT keys to the sender's value, as broker._CaptureContext wrote it, or clears it.
CREATE OR ALTER PROCEDURE broker._RestoreContext
    @QueueId int,
    @Context nvarchar(max)
AS
BEGIN
    DECLARE @Key nvarchar(128), @Text nvarchar(max), @BaseType nvarchar(128), @Statement nvarchar(max), @Scale int,
            @Int int, @BigInt bigint, @Guid uniqueidentifier, @Varchar varchar(8000), @Nvarchar nvarchar(4000),
            @Values nvarchar(max) = broker._ReadJsonMember(@Context, N'Values'),
            @Keys nvarchar(4000) = (SELECT ContextKeys FROM broker._Queues WITH (READCOMMITTED) WHERE QueueId = @QueueId);
    DECLARE KeyCursor CURSOR LOCAL STATIC FOR SELECT Item FROM broker._ListItems(@Keys);
    OPEN KeyCursor;
    FETCH NEXT FROM KeyCursor INTO @Key;
    WHILE @@FETCH_STATUS = 0
    BEGIN
        SET @Text = broker._ReadJsonMember(@Values, @Key);
        SET @BaseType = LEFT(@Text, CHARINDEX(N':', @Text COLLATE Latin1_General_BIN2) - 1);
        SET @Text = SUBSTRING(@Text, LEN(@BaseType) + 2, 20000);
        -- The common types need no dynamic SQL.
        IF @BaseType IS NULL OR @BaseType IN (N'nvarchar', N'nchar')
        BEGIN
            SET @Nvarchar = @Text;
            EXEC sp_set_session_context @Key, @Nvarchar;
        END
        ELSE IF @BaseType = N'int'
        BEGIN
            SET @Int = CAST(@Text AS int);
            EXEC sp_set_session_context @Key, @Int;
        END
        ELSE IF @BaseType = N'bigint'
        BEGIN
            SET @BigInt = CAST(@Text AS bigint);
            EXEC sp_set_session_context @Key, @BigInt;
        END
        ELSE IF @BaseType = N'uniqueidentifier'
        BEGIN
            SET @Guid = CAST(@Text AS uniqueidentifier);
            EXEC sp_set_session_context @Key, @Guid;
        END
        ELSE IF @BaseType = N'varchar'
        BEGIN
            SET @Varchar = @Text;
            EXEC sp_set_session_context @Key, @Varchar;
        END
        ELSE
        BEGIN
            -- No text from the message becomes part of the statement.
            SET @Scale = COALESCE(LEN(@Text) - NULLIF(CHARINDEX(N'.', @Text), 0), 0);
            SET @Statement = (SELECT CONCAT(N'DECLARE @Value ', Declaration, N' = ', broker._FormatString(DecodeExpression, N'@Text', Declaration, NULL),
                                            N'; EXEC sp_set_session_context @Key, @Value;')
                              FROM (SELECT REPLACE(Declaration, N'{1}', CAST(@Scale AS nvarchar(10))) AS Declaration, DecodeExpression
                                    FROM broker._ContextTypes WHERE BaseType = @BaseType) AS Resolved);
            IF @Statement IS NULL EXEC broker._Throw 51106, N'The stored value of SESSION_CONTEXT key ''{1}'' has the unknown type {2}.', @Key, @BaseType;
            EXEC sp_executesql @Statement, N'@Key nvarchar(128), @Text nvarchar(max)', @Key, @Text;
        END;
        FETCH NEXT FROM KeyCursor INTO @Key;
    END;
    CLOSE KeyCursor;
    DEALLOCATE KeyCursor;
END;
