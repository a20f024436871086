-- Messages with Service Broker's columns.
CREATE OR ALTER VIEW broker._NativeMessages
AS
SELECT m.QueueId, m.StorageState,
       CAST(CASE m.StorageState WHEN 3 THEN 0 WHEN 4 THEN 3 ELSE 1 END AS tinyint) AS status,
       CAST(COALESCE(e.Priority, 5) AS tinyint) AS priority,
       m.MessageId AS queuing_order,
       e.GroupId AS conversation_group_id,
       m.Handle AS conversation_handle,
       m.SequenceNumber AS message_sequence_number,
       s.Name AS service_name,
       m.ServiceId AS service_id,
       c.Name AS service_contract_name,
       m.ContractId AS service_contract_id,
       t.Name AS message_type_name,
       m.MessageTypeId AS message_type_id,
       CAST(CASE WHEN t.Validation = 'EMPTY' THEN N'E' WHEN t.Validation IN ('WELL_FORMED_XML', 'VALID_XML') THEN N'X' ELSE N'N' END AS nchar(2)) AS validation,
       -- An Error is UTF-16 behind a byte order mark. Babelfish casts text to its code page, which has no such mark.
       CASE WHEN m.Body IS NULL THEN m.BinaryBody
            WHEN m.MessageTypeId = 1 AND @@VERSION NOT LIKE N'Babelfish%' THEN CAST(NCHAR(65279) + m.Body AS varbinary(max))
            ELSE CAST(m.Body AS varbinary(max)) END AS message_body,
       CAST(m.SentAt AS datetime) AS message_enqueue_time,
       m.Body AS message_text,
       m.MessageId AS message_id,
       CAST(CASE WHEN LEFT(m.PartitionKey, 1) = N'k' THEN SUBSTRING(m.PartitionKey, 2, 401) END AS nvarchar(402)) AS ordering_key,
       m.SentAt
FROM broker._Messages AS m WITH (NOLOCK)
OUTER APPLY (SELECT TOP (1) Priority, GroupId FROM broker._Endpoints WITH (NOLOCK) WHERE Handle = m.Handle) AS e
LEFT JOIN broker._Services AS s WITH (NOLOCK) ON s.ServiceId = m.ServiceId
LEFT JOIN broker._Contracts AS c WITH (NOLOCK) ON c.ContractId = m.ContractId
LEFT JOIN broker._MessageTypes AS t WITH (NOLOCK) ON t.MessageTypeId = m.MessageTypeId;
