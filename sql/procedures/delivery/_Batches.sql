-- broker._LeasedMessages as handlers see it. Those marked IsIntercepted are left to broker._ProcessSystemAndExpired.
CREATE OR ALTER VIEW broker._Batches
AS
SELECT m.ReaderId, m.Priority, m.DispatchOrder, m.Position, m.MessageId, m.SignatureId, m.Body, m.BinaryBody, m.SenderLogin, m.SentAt,
       m.Context, m.TraceParent, m.RelayId, m.RetriedErrorNumber, m.Attempts + 1 AS Attempt, m.Handle AS ConversationHandle,
       CASE WHEN m.Handle IS NOT NULL THEN CAST(m.GroupKey AS uniqueidentifier) END AS ConversationGroupId,
       CAST(CASE WHEN LEFT(m.PartitionKey, 1) = N'k' THEN SUBSTRING(m.PartitionKey, 2, 401) END AS nvarchar(402)) AS OrderingKey,
       CAST(CASE WHEN m.MessageTypeId = 14 THEN N'DEFAULT'
                 ELSE (SELECT t.Name FROM broker._MessageTypes AS t WITH (NOLOCK) WHERE t.MessageTypeId = m.MessageTypeId) END AS nvarchar(256)) AS MessageType,
       CASE WHEN m.ExpiresAt <= SYSUTCDATETIME() THEN 1
            WHEN m.MessageTypeId >= 5 THEN 0
            ELSE (SELECT CASE WHEN q.SystemMessages = 'HANDLE' THEN 1 ELSE 0 END FROM broker._Queues AS q WITH (NOLOCK) WHERE q.QueueId = m.QueueId)
       END AS IsIntercepted
FROM broker._LeasedMessages AS m;
