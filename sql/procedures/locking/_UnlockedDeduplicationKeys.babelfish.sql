CREATE OR ALTER VIEW broker._UnlockedDeduplicationKeys
AS
SELECT QueueId, DeduplicationKey, ExpiresAt
FROM broker._DeduplicationKeys
WHERE CASE WHEN xmax = 0 OR xmax = xmin THEN 0 ELSE broker._IsOpenTransaction(CAST(CAST(xmax AS text) AS bigint)) END = 0;
