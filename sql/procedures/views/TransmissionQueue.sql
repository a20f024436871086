-- Dialog messages that wait for a service to exist, or for a queue to be turned on.
CREATE OR ALTER VIEW broker.TransmissionQueue
AS
SELECT m.MessageId, CASE WHEN m.StorageState = 2 THEN e.Handle ELSE e.FarHandle END AS ConversationHandle,
       CASE WHEN m.StorageState = 2 THEN s.Name ELSE e.FarService END AS FromService,
       CASE WHEN m.StorageState = 2 THEN e.FarService ELSE s.Name END AS ToService,
       m.ContractName, m.MessageType, m.Body, m.BinaryBody, m.SequenceNumber, e.Priority, m.SentAt,
       CAST(CASE WHEN m.StorageState = 2 THEN N'The target service does not exist. Names are case-sensitive: check it, or add it with broker.DeclareService.'
                 ELSE N'The target queue is off. Turn it on with broker.DeclareQueue @Status = 1.' END AS nvarchar(200)) AS TransmissionStatus
FROM (SELECT * FROM broker._MessageDetails WHERE QueueId = 0 AND StorageState = 2
      UNION ALL
      SELECT d.* FROM broker._Queues AS q WITH (NOLOCK) JOIN broker._MessageDetails AS d ON d.QueueId = q.QueueId
      WHERE q.DisabledAt IS NOT NULL AND d.StorageState = 0 AND d.AwaitsQueue = 1
        -- Babelfish would otherwise read every message, even with no queue off.
        AND EXISTS (SELECT 1 FROM broker._Queues WITH (NOLOCK) WHERE DisabledAt IS NOT NULL)) AS m
LEFT JOIN broker._Endpoints AS e WITH (NOLOCK) ON e.Handle = m.ConversationHandle
LEFT JOIN broker._Services AS s WITH (NOLOCK) ON s.ServiceId = e.ServiceId;
