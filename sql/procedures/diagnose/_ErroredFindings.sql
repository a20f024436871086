-- Errored messages by queue. They are a fault when they hold up others.
CREATE OR ALTER VIEW broker._ErroredFindings
AS
SELECT CASE WHEN g.Holding > 0 THEN 1 ELSE 0 END AS IsFault,
       CAST(CASE WHEN g.Holding > 0 THEN 'HELD_KEYS' ELSE 'ERRORED_MESSAGES' END AS varchar(30)) AS Finding, q.Name AS Subject,
       broker._FormatString(CASE WHEN g.Holding = 0 THEN N'{1}.'
                         ELSE N'{1}, with later messages of a key or conversation waiting for {2} of them.' END,
                    broker._FormatString(CASE WHEN g.Messages = 1 THEN N'1 message is errored' ELSE N'{1} messages are errored' END, g.Messages, NULL, NULL),
                    g.Holding, NULL) AS Problem,
       broker._FormatString(CASE WHEN q.Name IS NULL THEN N'-- Correct the cause, then retry each with broker.RetryErrored @MessageId.{2}SELECT * FROM broker.ErroredMessages WHERE QueueName IS NULL;'
                         ELSE N'-- Correct the cause that broker.ErroredSummary shows, then:{2}EXEC broker.RetryErrored @Queue = {1};' END,
                    broker._QuoteString(q.Name), NCHAR(10), NULL) AS Fix
FROM (SELECT QueueId, COUNT_BIG(*) AS Messages, SUM(CASE WHEN BlockedPartitionKey IS NULL THEN 0 ELSE 1 END) AS Holding
      FROM broker._Errored WITH (NOLOCK) GROUP BY QueueId) AS g
LEFT JOIN broker._Queues AS q WITH (NOLOCK) ON q.QueueId = g.QueueId;
