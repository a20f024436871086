-- What SELECT on a Service Broker queue shows, for every queue.
CREATE OR ALTER VIEW broker.QueueContents
AS
SELECT q.Name AS QueueName, m.status, m.priority, m.queuing_order, m.conversation_group_id, m.conversation_handle, m.message_sequence_number,
       m.service_name, m.service_id, m.service_contract_name, m.service_contract_id, m.message_type_name, m.message_type_id, m.validation,
       m.message_body, m.message_enqueue_time, m.message_text, m.message_id, m.ordering_key
FROM broker._Queues AS q WITH (NOLOCK)
JOIN broker._NativeMessages AS m ON m.QueueId = q.QueueId
WHERE m.StorageState IN (0, 3, 4) AND (q.DisabledAt IS NULL OR m.StorageState <> 0 OR m.conversation_handle IS NULL OR m.message_type_id < 14 OR m.SentAt < q.DisabledAt);
