-- Messages that no other transaction has locked. One with IsLeased = 1 may still be running, outside any transaction.
CREATE OR ALTER VIEW broker._IdleMessages
AS
SELECT m.MessageId, m.QueueId, m.StorageState, m.ServiceId, m.Handle, m.ExpiresAt,
       COALESCE((SELECT TOP (1) 1 FROM broker._Leases AS l WITH (NOLOCK)
                 WHERE l.QueueId = m.QueueId AND l.PartitionKey = m.PartitionKey AND m.Position BETWEEN l.FromPosition AND l.ToPosition), 0) AS IsLeased
FROM broker._UnlockedMessages AS m;
