-- Every stored message, with names for its ids. Like all the views, it reads without locks: it never blocks
-- traffic, and on SQL Server it shows what open transactions have sent or taken.
CREATE OR ALTER VIEW broker._MessageDetails
AS
SELECT m.MessageId, m.QueueId, m.StorageState, m.PartitionKey, m.Position, q.Name AS QueueName, s.Name AS ServiceName, c.Name AS ContractName, t.Name AS MessageType,
       m.Body, m.BinaryBody, m.Handle AS ConversationHandle, m.SequenceNumber,
       CAST(CASE WHEN LEFT(m.PartitionKey, 1) = N'k' THEN SUBSTRING(m.PartitionKey, 2, 401) END AS nvarchar(402)) AS OrderingKey,
       m.SignatureId, m.Attempts, m.LastError, m.SenderLogin, m.SentAt, m.DueAt, m.ExpiresAt, m.HandledAt, m.TraceParent, m.RelayId,
       (SELECT TOP (1) l.LeasedAt FROM broker._Leases AS l WITH (NOLOCK)
        WHERE l.QueueId = m.QueueId AND l.PartitionKey = m.PartitionKey AND m.Position BETWEEN l.FromPosition AND l.ToPosition) AS LeasedAt,
       CASE WHEN m.StorageState = 0 AND m.Handle IS NOT NULL AND m.MessageTypeId >= 14 AND m.SentAt >= q.DisabledAt THEN 1 ELSE 0 END AS AwaitsQueue
FROM broker._Messages AS m WITH (NOLOCK)
LEFT JOIN broker._QueueRecords AS q ON q.QueueId = m.QueueId
LEFT JOIN broker._Services AS s WITH (NOLOCK) ON s.ServiceId = m.ServiceId
LEFT JOIN broker._Contracts AS c WITH (NOLOCK) ON c.ContractId = m.ContractId
LEFT JOIN broker._MessageTypes AS t WITH (NOLOCK) ON t.MessageTypeId = m.MessageTypeId;
