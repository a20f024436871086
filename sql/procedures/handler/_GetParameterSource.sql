-- Names the part of a message that a handler's parameter gets, or gives NULL if none suits its name and type.
CREATE OR ALTER FUNCTION broker._GetParameterSource (@Name nvarchar(256), @TypeName nvarchar(256), @Declaration nvarchar(600), @ParameterCount int)
RETURNS nvarchar(30)
AS
BEGIN
    DECLARE @Kind varchar(10) = CASE WHEN @TypeName IN (N'nvarchar', N'varchar', N'nchar', N'char') THEN 'text'
                                     WHEN @TypeName IN (N'varbinary', N'binary') THEN 'binary' ELSE '' END;
    RETURN CASE LOWER(@Name COLLATE Latin1_General_BIN2)
        WHEN N'@binarybody' THEN CASE WHEN @Kind = 'binary' THEN N'BinaryBody' END
        WHEN N'@messagetype' THEN CASE WHEN @Kind = 'text' THEN N'MessageType' END
        WHEN N'@senderlogin' THEN CASE WHEN @Kind = 'text' THEN N'SenderLogin' END
        WHEN N'@orderingkey' THEN CASE WHEN @Kind = 'text' THEN N'OrderingKey' END
        WHEN N'@traceparent' THEN CASE WHEN @Kind = 'text' THEN N'TraceParent' END
        WHEN N'@conversationhandle' THEN CASE WHEN @TypeName = N'uniqueidentifier' THEN N'ConversationHandle' END
        WHEN N'@conversationgroupid' THEN CASE WHEN @TypeName = N'uniqueidentifier' THEN N'ConversationGroupId' END
        WHEN N'@messageid' THEN CASE WHEN @Declaration = N'bigint' THEN N'MessageId' END
        WHEN N'@attempt' THEN CASE WHEN @TypeName = N'integer' THEN N'Attempt' END
        WHEN N'@sentat' THEN CASE WHEN @TypeName IN (N'datetime2', N'datetime', N'datetimeoffset') THEN N'SentAt' END
        ELSE CASE WHEN @ParameterCount > 1 AND LOWER(@Name) <> N'@body' THEN NULL
                  WHEN @Kind = 'text' OR @TypeName = N'xml' THEN N'Body'
                  WHEN @Kind = 'binary' THEN N'BinaryBody' END
    END;
END;
