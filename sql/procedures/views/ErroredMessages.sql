-- Messages that failed, expired or were refused, with the reason.
CREATE OR ALTER VIEW broker.ErroredMessages
AS
SELECT e.MessageId, m.QueueName, e.Service AS ServiceName, m.ContractName, m.MessageType, m.Body, m.BinaryBody, m.ConversationHandle,
       e.GroupId AS ConversationGroupId, m.SequenceNumber, m.OrderingKey, e.ErrorNumber, e.ErrorMessage, e.ErrorProcedure, e.ErrorLine,
       m.Attempts, e.ErroredAt, CAST(CASE WHEN e.BlockedPartitionKey IS NULL THEN 0 ELSE 1 END AS bit) AS HoldsLaterMessages,
       m.SenderLogin, m.SentAt, m.TraceParent, m.RelayId
FROM broker._Errored AS e WITH (NOLOCK)
JOIN broker._MessageDetails AS m ON m.MessageId = e.MessageId;
