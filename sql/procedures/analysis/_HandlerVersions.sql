-- The present version of each queue's procedure together with all that its analysis read. NULL if the procedure is missing.
CREATE OR ALTER VIEW broker._HandlerVersions
AS
SELECT q.QueueId, CASE WHEN OBJECT_ID(q.Handler) IS NOT NULL
                       THEN (SELECT CAST(COALESCE(SUM(d.Version), 0) AS nvarchar(100)) FROM broker._DependencyVersions AS d WHERE d.QueueId = q.QueueId) END AS Version
FROM broker._Queues AS q WITH (NOLOCK);
