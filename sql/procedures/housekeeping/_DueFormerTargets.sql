-- The former targets to search for late messages now: every second at first, and every 10 seconds after 100 seconds without one.
CREATE OR ALTER VIEW broker._DueFormerTargets
AS
SELECT f.QueueId, f.ServiceId
FROM broker._FormerTargets AS f WITH (READPAST, READCOMMITTEDLOCK)
WHERE f.QueueId IN (SELECT QueueId FROM broker._StableQueues)
  AND (f.CheckedAt IS NULL OR ABS(DATEDIFF_BIG(second, f.CheckedAt, SYSUTCDATETIME())) >= 10
       OR DATEDIFF_BIG(second, f.CheckedAt, SYSUTCDATETIME()) > DATEDIFF_BIG(second, f.ActiveAt, SYSUTCDATETIME()) / 10);
