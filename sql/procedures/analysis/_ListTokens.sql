-- Unpacks the result of broker._ScanTokens. A string or quoted name keeps its quotes, and needs broker._Unescape.
CREATE OR ALTER FUNCTION broker._ListTokens (@Tokens nvarchar(max))
RETURNS TABLE
AS
RETURN
    SELECT CAST(SUBSTRING(Packed, 2, 7) AS int) AS Ordinal, CAST(SUBSTRING(Packed, 9, 7) AS int) AS Line,
           CAST(SUBSTRING(Packed, 16, 100000000) AS nvarchar(max)) COLLATE Latin1_General_BIN2 AS Token
    FROM (SELECT CAST(value AS nvarchar(max)) AS Packed FROM STRING_SPLIT(@Tokens COLLATE Latin1_General_BIN2, NCHAR(31))) AS Parts
    WHERE UNICODE(Packed) = 49;
