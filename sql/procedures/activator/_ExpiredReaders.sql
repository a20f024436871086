CREATE OR ALTER VIEW broker._ExpiredReaders
AS
SELECT r.QueueId, r.ReaderId
FROM broker._Readers AS r WITH (NOLOCK)
WHERE NOT EXISTS (SELECT 1 FROM broker._Activators AS a WITH (NOLOCK) WHERE a.ActivatorId = r.ActivatorId AND a.LeaseExpiresAt > SYSUTCDATETIME());
