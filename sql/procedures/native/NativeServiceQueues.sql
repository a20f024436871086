-- Stands for sys.service_queues in ported scripts.
CREATE OR ALTER VIEW broker.NativeServiceQueues
AS
SELECT n.ShortName AS name, COALESCE(n.ObjectId, -n.QueueId) AS object_id, CAST(NULL AS int) AS principal_id, SCHEMA_ID(n.SchemaName) AS schema_id,
       0 AS parent_object_id, CAST('SQ' AS char(2)) AS type, CAST(N'SERVICE_QUEUE' AS nvarchar(60)) AS type_desc, o.create_date, o.modify_date,
       CAST(0 AS bit) AS is_ms_shipped, CAST(0 AS bit) AS is_published, CAST(0 AS bit) AS is_schema_published,
       CAST(q.MaxQueueReaders AS smallint) AS max_readers, q.Handler AS activation_procedure, CAST(NULL AS int) AS execute_as_principal_id,
       CAST(CASE WHEN q.Handler IS NOT NULL AND q.IsActivationOn = 1 THEN 1 ELSE 0 END AS bit) AS is_activation_enabled,
       CAST(CASE WHEN q.DisabledAt IS NULL THEN 1 ELSE 0 END AS bit) AS is_receive_enabled,
       CAST(CASE WHEN q.DisabledAt IS NULL THEN 1 ELSE 0 END AS bit) AS is_enqueue_enabled,
       q.IsRetentionOn AS is_retention_enabled, CAST(1 AS bit) AS is_poison_message_handling_enabled
FROM broker._Queues AS q WITH (NOLOCK)
-- TOP keeps Babelfish from computing ObjectId again for each object of the database.
CROSS APPLY (SELECT TOP (1) QueueId, SchemaName, ShortName, ObjectId FROM broker._NativeQueues WHERE QueueId = q.QueueId) AS n
OUTER APPLY (SELECT TOP (1) create_date, modify_date FROM sys.views WHERE object_id = n.ObjectId) AS o;
