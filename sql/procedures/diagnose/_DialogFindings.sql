-- Dialogs that cannot reach their service, and those that were never ended.
CREATE OR ALTER VIEW broker._DialogFindings
AS
SELECT 1 AS IsFault, CAST(CASE WHEN s.Name IS NULL THEN 'UNKNOWN_SERVICE' ELSE 'SERVICE_NAME_CASE' END AS varchar(30)) AS Finding,
       w.FarService COLLATE DATABASE_DEFAULT AS Subject,
       broker._FormatString(CASE WHEN s.Name IS NULL THEN N'Messages ({1}) wait for a service of this name, which does not exist.'
                         ELSE N'Messages ({1}) wait for a service of this name. Names are case-sensitive, and the service is ''{2}''.' END,
                    w.Messages, s.Name, NULL) AS Problem,
       CASE WHEN s.Name IS NULL THEN broker._FormatString(N'-- Correct the sender. Or, to add the service with a queue of its own:{2}EXEC broker.DeclareQueue @Name = {1};{2}',
                                                  broker._QuoteString(w.FarService), NCHAR(10), NULL)
            ELSE N'-- Correct the sender. This delivers what is waiting to the same queue:' + NCHAR(10) END
           + broker._FormatString(N'EXEC broker.DeclareService @Name = {1}, @Queue = {2}, @Contracts = {3};', broker._QuoteString(w.FarService),
                          COALESCE(broker._QuoteString(q.Name), broker._QuoteString(w.FarService)), broker._ContractList(s.ServiceId, w.ContractId)) AS Fix
FROM (SELECT e.FarService, MIN(e.ContractId) AS ContractId, COUNT_BIG(*) AS Messages
      FROM broker._Messages AS m WITH (NOLOCK) JOIN broker._Endpoints AS e WITH (NOLOCK) ON e.Handle = m.Handle
      WHERE m.QueueId = 0 AND m.StorageState = 2 GROUP BY e.FarService) AS w
LEFT JOIN broker._Services AS s WITH (NOLOCK) ON LOWER(s.Name COLLATE DATABASE_DEFAULT) = LOWER(w.FarService COLLATE DATABASE_DEFAULT)
LEFT JOIN broker._Queues AS q WITH (NOLOCK) ON q.QueueId = s.QueueId
WHERE NOT EXISTS (SELECT 1 FROM broker._Services AS x WITH (NOLOCK) WHERE x.Name = w.FarService)
UNION ALL
SELECT 1, CAST(CASE WHEN Accepted = 0 THEN 'SEND_ONLY_SERVICE' ELSE 'CONTRACT_REFUSED' END AS varchar(30)), ServiceName COLLATE DATABASE_DEFAULT,
       broker._FormatString(CASE WHEN Accepted = 0 THEN N'The service has no contracts, so it can only send. Messages ({1}) sent to it under ''{2}'' were refused.'
                         ELSE N'Messages ({1}) were refused, because the service does not accept contract ''{2}''.' END, Messages, ContractName, NULL),
       broker._FormatString(N'EXEC broker.DeclareService @Name = {1}, @Contracts = {2};{3}', broker._QuoteString(ServiceName), broker._ContractList(ServiceId, ContractId), NCHAR(10))
           + broker._FormatString(N'EXEC broker.RetryErrored @Queue = {1}, @ErrorNumber = -8408;', broker._QuoteString(QueueName), NULL, NULL)
FROM (SELECT s.ServiceId, s.Name AS ServiceName, q.Name AS QueueName, c.ContractId, c.Name AS ContractName, r.Messages,
             (SELECT COUNT(*) FROM broker._ServiceContracts AS u WITH (NOLOCK) WHERE u.ServiceId = s.ServiceId) AS Accepted
      FROM (SELECT m.ServiceId, m.ContractId, COUNT_BIG(*) AS Messages
            FROM broker._Errored AS e WITH (NOLOCK) JOIN broker._Messages AS m WITH (NOLOCK) ON m.MessageId = e.MessageId
            WHERE e.ErrorNumber = -8408 GROUP BY m.ServiceId, m.ContractId) AS r
      JOIN broker._Services AS s WITH (NOLOCK) ON s.ServiceId = r.ServiceId
      JOIN broker._Queues AS q WITH (NOLOCK) ON q.QueueId = s.QueueId
      JOIN broker._Contracts AS c WITH (NOLOCK) ON c.ContractId = r.ContractId
      WHERE NOT EXISTS (SELECT 1 FROM broker._ServiceContracts AS u WITH (NOLOCK) WHERE u.ServiceId = r.ServiceId AND u.ContractId = r.ContractId)) AS Refused
UNION ALL
SELECT 0, CAST('LEAKED_CONVERSATIONS' AS varchar(30)), ServiceName COLLATE DATABASE_DEFAULT,
       broker._FormatString(N'Conversations ({1}) are over, but this service never ended its side.', Conversations, NULL, NULL),
       broker._FormatString(N'-- Have the service call broker.EndConversation. This ends those that have piled up:
DECLARE @Handle uniqueidentifier;
DECLARE Leaked CURSOR LOCAL STATIC FOR SELECT ConversationHandle FROM broker.LeakedConversations WHERE ServiceName = {1};
OPEN Leaked;
FETCH NEXT FROM Leaked INTO @Handle;
WHILE @@FETCH_STATUS = 0
BEGIN
    EXEC broker.EndConversation @ConversationHandle = @Handle;
    FETCH NEXT FROM Leaked INTO @Handle;
END;
CLOSE Leaked;
DEALLOCATE Leaked;', broker._QuoteString(ServiceName), NULL, NULL)
FROM (SELECT ServiceName, COUNT_BIG(*) AS Conversations FROM broker.LeakedConversations GROUP BY ServiceName) AS Leaked;
