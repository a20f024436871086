-- The present version of each dependency. A table's modify_date changes with index maintenance, so its version is that of what is attached to it.
-- A name's version must equal what broker._FindObjectId gives, with 0 for NULL.
CREATE OR ALTER VIEW broker._DependencyVersions
AS
SELECT d.QueueId, d.ObjectId,
       CASE WHEN d.ObjectId IS NULL AND OBJECT_ID(d.QuotedName) > 0 THEN CAST(OBJECT_ID(d.QuotedName) AS bigint) ELSE 0 END
     + CASE WHEN d.ObjectType <> 'TABLE'
            THEN COALESCE((SELECT DATEDIFF_BIG(millisecond, '20000101', o.modify_date) FROM sys.objects AS o WHERE o.object_id = d.ObjectId), 0) ELSE 0 END
     + CASE WHEN d.ObjectType IN ('TABLE', 'VIEW')
            THEN (SELECT COALESCE(SUM(CAST(t.TargetId AS bigint)), 0) FROM broker._WriteTargets AS t WHERE t.TableId = d.ObjectId)
               + (SELECT COALESCE(SUM(CAST(c.object_id AS bigint)), 0) FROM sys.default_constraints AS c WHERE c.parent_object_id = d.ObjectId)
               + (SELECT COALESCE(SUM(CAST(CHECKSUM(CAST(p.Definition AS nvarchar(4000))) AS bigint)), 0) FROM broker._SecurityPredicates AS p WHERE p.TableId = d.ObjectId)
            ELSE 0 END AS Version
FROM broker._HandlerDependencies AS d WITH (NOLOCK);
