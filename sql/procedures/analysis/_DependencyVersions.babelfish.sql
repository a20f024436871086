-- Babelfish's catalog views are slow and have no dates. The id of the transaction that last wrote a row of PostgreSQL's catalog serves instead.
CREATE OR ALTER VIEW broker._DependencyVersions
AS
SELECT d.QueueId, d.ObjectId,
       CAST(COALESCE(CASE WHEN d.ObjectId IS NULL THEN CAST(COALESCE(OBJECT_ID(d.QuotedName), broker._FindObjectId(d.QuotedName)) AS bigint)
            WHEN d.ObjectType IN ('TABLE', 'VIEW')
            THEN (SELECT CAST(SUM(CAST(CAST(Attached.TransactionId AS text) AS bigint)) AS bigint)
                  FROM (SELECT t.xmin AS TransactionId FROM pg_catalog.pg_trigger AS t WHERE t.tgrelid = d.ObjectId
                        UNION ALL SELECT a.xmin FROM pg_catalog.pg_attrdef AS a WHERE a.adrelid = d.ObjectId
                        UNION ALL SELECT r.xmin FROM pg_catalog.pg_rewrite AS r WHERE r.ev_class = d.ObjectId) AS Attached)
            ELSE (SELECT CAST(CAST(p.xmin AS text) AS bigint) FROM pg_catalog.pg_proc AS p WHERE p.oid = d.ObjectId) END, 0) AS bigint) AS Version
FROM broker._HandlerDependencies AS d;
