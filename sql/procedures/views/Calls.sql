-- Calls of async procedures. Those that are done are listed only if the queue keeps history.
CREATE OR ALTER VIEW broker.Calls
AS
SELECT m.MessageId AS CallId, m.QueueName AS ProcedureName, m.Body AS Arguments,
       CAST(CASE WHEN m.StorageState = 1 THEN 'ERRORED'
                 WHEN m.LeasedAt <= COALESCE(m.HandledAt, m.LeasedAt) THEN 'RUNNING'
                 WHEN m.StorageState = 5 THEN 'DONE'
                 ELSE 'WAITING' END AS varchar(10)) AS State,
       m.Attempts, m.SenderLogin, m.SentAt,
       CASE WHEN m.StorageState = 1 THEN e.ErroredAt WHEN m.LeasedAt IS NULL OR m.LeasedAt > m.HandledAt THEN m.HandledAt END AS FinishedAt, e.ErrorNumber,
       COALESCE(e.ErrorMessage, m.LastError) AS ErrorMessage
FROM broker._MessageDetails AS m
LEFT JOIN broker._Errored AS e WITH (NOLOCK) ON e.MessageId = m.MessageId
WHERE m.SignatureId IS NOT NULL;
