-- Messages in their queues.
CREATE OR ALTER VIEW broker.Messages
AS
SELECT m.MessageId, m.QueueName, m.ServiceName, m.ContractName, m.MessageType, m.Body, m.BinaryBody, m.ConversationHandle,
       (SELECT e.GroupId FROM broker._Endpoints AS e WITH (NOLOCK) WHERE e.Handle = m.ConversationHandle) AS ConversationGroupId,
       m.SequenceNumber, m.OrderingKey,
       CAST(CASE WHEN m.LeasedAt IS NOT NULL THEN 'RUNNING'
                 WHEN m.PartitionKey <> N'' AND EXISTS (SELECT 1 FROM broker._Errored AS e WITH (NOLOCK)
                                                WHERE e.QueueId = m.QueueId AND e.BlockedPartitionKey = m.PartitionKey AND e.Position < m.Position) THEN 'HELD'
                 WHEN m.Attempts > 0 THEN 'RETRYING'
                 WHEN m.DueAt > SYSUTCDATETIME() THEN 'DELAYED'
                 ELSE 'WAITING' END AS varchar(10)) AS State,
       m.Attempts, m.LastError, m.SenderLogin, m.SentAt, m.DueAt, m.ExpiresAt, m.TraceParent, m.RelayId
FROM broker._MessageDetails AS m
WHERE m.StorageState = 0 AND m.AwaitsQueue = 0;
