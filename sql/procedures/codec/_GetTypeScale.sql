-- A number type's count of digits after the decimal point.
CREATE OR ALTER FUNCTION broker._GetTypeScale (@Declaration nvarchar(600))
RETURNS int
AS
BEGIN
    IF @Declaration IN (N'money', N'smallmoney') RETURN 4;
    RETURN COALESCE(CAST(REPLACE(SUBSTRING(@Declaration, NULLIF(CHARINDEX(N',', @Declaration), 0) + 2, 10), N')', N'') AS int), 0);
END;
