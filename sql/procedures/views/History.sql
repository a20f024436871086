-- Handled messages of the queues that keep history.
CREATE OR ALTER VIEW broker.History
AS
SELECT MessageId, QueueName, ServiceName, ContractName, MessageType, Body, BinaryBody, ConversationHandle, SequenceNumber, OrderingKey,
       Attempts, SenderLogin, SentAt, HandledAt, TraceParent
FROM broker._MessageDetails
WHERE StorageState IN (3, 5);
