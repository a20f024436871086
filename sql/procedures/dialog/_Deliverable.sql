-- Messages that wait for a service which now exists.
CREATE OR ALTER VIEW broker._Deliverable
AS
SELECT m.Handle, m.Position
FROM broker._Messages AS m WITH (NOLOCK)
JOIN broker._Endpoints AS e WITH (NOLOCK) ON e.Handle = m.Handle
JOIN broker._Services AS s WITH (READPAST, READCOMMITTEDLOCK) ON s.Name = e.FarService
WHERE m.QueueId = 0 AND m.StorageState = 2;
