-- Queues, with the dropped ones that may still have messages.
CREATE OR ALTER VIEW broker._QueueRecords
AS
SELECT QueueId, Name, DisabledAt FROM broker._Queues WITH (NOLOCK)
UNION ALL
SELECT QueueId, DroppedName, CAST(NULL AS datetime2) FROM broker._FormerTargets WITH (NOLOCK) WHERE ServiceId = 0;
