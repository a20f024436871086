-- Endpoints over an hour old that can send nothing more and have no application message left, yet were never ended.
CREATE OR ALTER VIEW broker.LeakedConversations
AS
SELECT e.Handle AS ConversationHandle, s.Name AS ServiceName, e.FarService, e.State, e.BeganAt
FROM broker._EndpointStates AS e
JOIN broker._Services AS s WITH (NOLOCK) ON s.ServiceId = e.ServiceId
WHERE e.State IN ('DI', 'ER') AND e.BeganAt < DATEADD(hour, -1, SYSUTCDATETIME())
  AND NOT EXISTS (SELECT 1 FROM broker._Messages AS m WITH (NOLOCK)
                  WHERE m.QueueId = s.QueueId AND m.StorageState IN (0, 1) AND m.MessageTypeId >= 14
                    AND m.PartitionKey = CAST(e.Handle AS nvarchar(36)) COLLATE Latin1_General_BIN2);
