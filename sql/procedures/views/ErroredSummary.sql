-- Errored messages, grouped by cause.
CREATE OR ALTER VIEW broker.ErroredSummary
AS
SELECT q.Name AS QueueName, g.ErrorNumber, g.ErrorProcedure, g.ErrorLine, g.Messages, g.FirstErroredAt, g.LastErroredAt, g.LastMessageId,
       (SELECT e.ErrorMessage FROM broker._Errored AS e WITH (NOLOCK) WHERE e.MessageId = g.LastMessageId) AS LastErrorMessage
FROM (SELECT QueueId, ErrorNumber, ErrorProcedure, ErrorLine, COUNT_BIG(*) AS Messages, MIN(ErroredAt) AS FirstErroredAt,
             MAX(ErroredAt) AS LastErroredAt, MAX(MessageId) AS LastMessageId
      FROM broker._Errored WITH (NOLOCK)
      GROUP BY QueueId, ErrorNumber, ErrorProcedure, ErrorLine) AS g
LEFT JOIN broker._QueueRecords AS q ON q.QueueId = g.QueueId;
