CREATE OR ALTER VIEW broker._BlockedReaders
AS
SELECT QueueId, ReaderId, CAST(LEFT(SessionIds, CHARINDEX(',', SessionIds + ',') - 1) AS int) AS BlockingSessionId
FROM (SELECT QueueId, ReaderId, CAST(pg_catalog.array_to_string(pg_catalog.pg_blocking_pids(SessionId), ',') AS varchar(4000)) AS SessionIds
      FROM broker._Readers) AS r
WHERE SessionIds <> '';
