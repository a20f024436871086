CREATE OR ALTER VIEW broker._UnlockedEndpoints
AS
SELECT Handle, SessionId
FROM broker._Endpoints
WHERE CASE WHEN xmax = 0 OR xmax = xmin THEN 0 ELSE broker._IsOpenTransaction(CAST(CAST(xmax AS text) AS bigint)) END = 0;
