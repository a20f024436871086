-- A ported queue is named Orders if it was in dbo, and sales.Orders otherwise. A view of its native name shows its messages.
-- ViewId is set only if CreateNativeQueue made that view. It reads the definition, which is slow and needs a permission, so catalog views use ObjectId.
CREATE OR ALTER VIEW broker._NativeQueues
AS
SELECT QueueId, SchemaName, ShortName, ViewName, OBJECT_ID(ViewName, N'V') AS ObjectId,
       CASE WHEN CHARINDEX(N'QueueContents AS PortedQueue', OBJECT_DEFINITION(OBJECT_ID(ViewName, N'V')) COLLATE Latin1_General_BIN2) > 0
            THEN OBJECT_ID(ViewName, N'V') END AS ViewId
FROM (SELECT QueueId, SchemaName, ShortName, broker._QuoteName(SchemaName, ShortName) AS ViewName
      FROM (SELECT QueueId, CASE WHEN Dot = 0 THEN N'dbo' ELSE LEFT(Name, ABS(Dot - 1)) END AS SchemaName, SUBSTRING(Name, Dot + 1, 512) AS ShortName
            FROM (SELECT QueueId, Name,
                         CASE WHEN SCHEMA_ID(LEFT(Name, CHARINDEX(N'.', Name + N'.') - 1)) IS NULL THEN 0 ELSE CHARINDEX(N'.', Name) END AS Dot
                  FROM broker._Queues WITH (NOLOCK)) AS Queues) AS Parts) AS Names;
