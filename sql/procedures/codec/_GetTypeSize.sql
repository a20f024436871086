-- A type's length, its count of digits, or the digits of its fractional seconds. 0 if it has none of these.
CREATE OR ALTER FUNCTION broker._GetTypeSize (@Declaration nvarchar(600))
RETURNS int
AS
BEGIN
    DECLARE @Arguments nvarchar(600) = REPLACE(SUBSTRING(@Declaration, NULLIF(CHARINDEX(N'(', @Declaration), 0) + 1, 20), N',', N')');
    IF @Arguments = N'max)' RETURN 2147483647;
    IF @Arguments IS NOT NULL RETURN CAST(LEFT(@Arguments, CHARINDEX(N')', @Arguments) - 1) AS int);
    RETURN CASE @Declaration WHEN N'tinyint' THEN 3 WHEN N'smallint' THEN 5 WHEN N'int' THEN 10 WHEN N'bigint' THEN 19
                             WHEN N'smallmoney' THEN 10 WHEN N'money' THEN 19 WHEN N'datetime' THEN 3 ELSE 0 END;
END;
