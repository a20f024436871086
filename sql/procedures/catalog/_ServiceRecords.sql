-- Services, with the dropped ones that may still have endpoints or messages.
CREATE OR ALTER VIEW broker._ServiceRecords
AS
SELECT ServiceId, QueueId, CAST(Name AS nvarchar(512)) COLLATE Latin1_General_BIN2 AS Name FROM broker._Services WITH (NOLOCK)
UNION ALL
SELECT ServiceId, QueueId, DroppedName COLLATE Latin1_General_BIN2 FROM broker._FormerTargets WITH (NOLOCK) WHERE ServiceId > 0 AND DroppedName IS NOT NULL;
