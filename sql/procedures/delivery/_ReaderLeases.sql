-- The leases of the activator's readers, each with the session that last worked for its reader.
CREATE OR ALTER VIEW broker._ReaderLeases
AS
SELECT l.QueueId, l.ReaderId, l.PartitionKey,
       COALESCE((SELECT r.SessionId FROM broker._Readers AS r WITH (NOLOCK) WHERE r.QueueId = l.QueueId AND r.ReaderId = l.ReaderId), 0) AS SessionId
FROM broker._Leases AS l WITH (NOLOCK)
WHERE l.ReaderId + 0 > 0;
