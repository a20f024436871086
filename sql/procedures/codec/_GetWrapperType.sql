-- The widest type through which an argument reaches a parameter of type @Declaration unchanged. A wrapper declares that type,
-- so only the procedure itself cuts or refuses a value, by the size that it has when the call runs.
CREATE OR ALTER FUNCTION broker._GetWrapperType (@TypeName nvarchar(256), @Declaration nvarchar(600))
RETURNS nvarchar(600)
AS
BEGIN
    RETURN CASE WHEN @TypeName IN (N'nvarchar', N'nchar') THEN N'nvarchar(max)'
                WHEN @TypeName IN (N'varchar', N'char') THEN N'varchar(max)'
                WHEN @TypeName = N'varbinary' THEN N'varbinary(max)'
                WHEN @TypeName = N'integer' THEN N'bigint'
                WHEN @TypeName = N'smallmoney' THEN N'money'
                WHEN @TypeName IN (N'decimal', N'numeric') THEN N'decimal(38' + SUBSTRING(@Declaration, CHARINDEX(N',', @Declaration), 10)
                WHEN @TypeName IN (N'time', N'datetime2', N'datetimeoffset') THEN @TypeName
                ELSE @Declaration END;
END;
