-- The transaction mode that each queue's procedure runs in, and why.
CREATE OR ALTER VIEW broker._TransactionModes
AS
SELECT q.QueueId,
       CAST(CASE WHEN q.HandlerKind = 'TABLE' THEN 'BROKER'
                 WHEN q.HandlerKind = 'RECEIVER' THEN 'OWN'
                 WHEN q.TransactionMode <> 'AUTO' THEN q.TransactionMode
                 WHEN a.RequiresOwnTransaction = 1 THEN 'OWN'
                 ELSE 'BROKER' END AS varchar(10)) AS TransactionMode,
       CAST(CASE WHEN q.HandlerKind = 'TABLE' THEN N'The procedure takes a broker.MessageBatch.'
                 WHEN q.HandlerKind = 'RECEIVER' THEN N'The procedure receives for itself.'
                 WHEN q.TransactionMode <> 'AUTO' THEN N'@TransactionMode chose it.'
                 ELSE a.Reason END AS nvarchar(1000)) AS Reason,
       a.HandlerVersion, a.ChangesSession, q.ContextKeys, q.IsRetentionOn, q.HistoryDays
FROM broker._Queues AS q WITH (NOLOCK)
JOIN broker._HandlerAnalyses AS a WITH (NOLOCK) ON a.QueueId = q.QueueId;
