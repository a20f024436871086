-- A reader's batch. Filter by ReaderId, and order by Priority DESC, DispatchOrder, Position.
-- Open sends may lie among unordered messages and are skipped. An ordered partition's range is all committed,
-- and nothing in it may be skipped.
-- TOP keeps a plan that was made for empty tables from starting at the messages.
CREATE OR ALTER VIEW broker._LeasedMessages
AS
SELECT l.ReaderId, l.Priority, l.DispatchOrder, l.GroupKey, m.QueueId, m.MessageId, m.Position, m.PartitionKey, m.MessageTypeId, m.ServiceId, m.ContractId, m.Handle,
       m.SequenceNumber, m.SignatureId, m.Attempts, m.BatchLimit, m.SentAt, m.SenderLogin, m.ExpiresAt, m.Context, m.TraceParent, m.Body, m.BinaryBody,
       m.RelayId, m.RetriedErrorNumber
FROM broker._Leases AS l WITH (NOLOCK)
CROSS APPLY (SELECT TOP (2147483647) * FROM broker._Messages WITH (FORCESEEK, READPAST, READCOMMITTEDLOCK)
             WHERE QueueId = l.QueueId AND StorageState = 0 AND PartitionKey = l.PartitionKey AND Position BETWEEN l.FromPosition AND l.ToPosition) AS m
WHERE l.LastPosition IS NULL
UNION ALL
SELECT l.ReaderId, l.Priority, l.DispatchOrder, l.GroupKey, m.QueueId, m.MessageId, m.Position, m.PartitionKey, m.MessageTypeId, m.ServiceId, m.ContractId, m.Handle,
       m.SequenceNumber, m.SignatureId, m.Attempts, m.BatchLimit, m.SentAt, m.SenderLogin, m.ExpiresAt, m.Context, m.TraceParent, m.Body, m.BinaryBody,
       m.RelayId, m.RetriedErrorNumber
FROM broker._Leases AS l WITH (NOLOCK)
CROSS APPLY (SELECT TOP (2147483647) * FROM broker._Messages WITH (FORCESEEK, READCOMMITTEDLOCK)
             WHERE QueueId = l.QueueId AND StorageState = 0 AND PartitionKey = l.PartitionKey AND Position BETWEEN l.FromPosition AND l.ToPosition) AS m
WHERE l.LastPosition IS NOT NULL;
