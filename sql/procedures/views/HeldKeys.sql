-- Each errored message that its ordering key or conversation waits for.
CREATE OR ALTER VIEW broker.HeldKeys
AS
SELECT e.MessageId, q.Name AS QueueName,
       CAST(CASE WHEN LEFT(e.BlockedPartitionKey, 1) = N'k' THEN SUBSTRING(e.BlockedPartitionKey, 2, 401) END AS nvarchar(402)) AS OrderingKey,
       (SELECT m.Handle FROM broker._Messages AS m WITH (NOLOCK) WHERE m.MessageId = e.MessageId) AS ConversationHandle,
       e.ErrorNumber, e.ErrorMessage, e.ErroredAt AS HeldSince,
       (SELECT COUNT_BIG(*) FROM broker._Messages AS m WITH (NOLOCK)
        WHERE m.QueueId = e.QueueId AND m.StorageState = 0 AND m.PartitionKey = e.BlockedPartitionKey AND m.Position > e.Position) AS MessagesBehind
FROM broker._Errored AS e WITH (NOLOCK)
JOIN broker._Queues AS q WITH (NOLOCK) ON q.QueueId = e.QueueId
WHERE e.BlockedPartitionKey IS NOT NULL;
