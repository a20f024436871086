-- Gives one key for all values of type @TypeName that are equal. @Value is encoded by broker._TypeCodecs.
CREATE OR ALTER FUNCTION broker._NormalizeOrderingKey (@Value nvarchar(400), @TypeName nvarchar(256))
RETURNS nvarchar(400)
AS
BEGIN
    IF @Value IS NULL RETURN NULL;
    IF @TypeName IN (N'nvarchar', N'varchar', N'nchar', N'char') RETURN broker._FoldText(@Value);
    IF @TypeName = N'datetimeoffset' RETURN COALESCE(CAST(SWITCHOFFSET(TRY_CAST(@Value AS datetimeoffset), '+00:00') AS nvarchar(50)), @Value);
    IF @TypeName IN (N'float', N'real') AND LEFT(@Value, 3) = N'-0.' RETURN SUBSTRING(@Value, 2, 50);
    RETURN @Value;
END;
