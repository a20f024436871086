-- The expression that gives a sender parameter its value in the caller's session. NULL for any other name, or for a type that cannot hold the value.
CREATE OR ALTER FUNCTION broker._GetSenderExpression (@Name nvarchar(256), @TypeName nvarchar(256))
RETURNS nvarchar(30)
AS
BEGIN
    RETURN (SELECT Expression FROM broker._SenderParameters
            WHERE LOWER(Name COLLATE Latin1_General_BIN2) = LOWER(@Name COLLATE Latin1_General_BIN2)
              AND CASE WHEN @TypeName IN (N'nvarchar', N'varchar', N'nchar', N'char') AND Declaration <> N'datetime2' THEN 1
                       WHEN @TypeName IN (N'integer', N'decimal', N'numeric') AND Declaration = N'int' THEN 1
                       WHEN @TypeName IN (N'datetime2', N'datetime', N'smalldatetime', N'datetimeoffset', N'date') AND Declaration = N'datetime2' THEN 1 END = 1);
END;
