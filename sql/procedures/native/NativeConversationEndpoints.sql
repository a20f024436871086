-- Stands for sys.conversation_endpoints in ported scripts.
CREATE OR ALTER VIEW broker.NativeConversationEndpoints
AS
SELECT e.Handle AS conversation_handle, e.ConversationId AS conversation_id, e.IsInitiator AS is_initiator, e.ContractId AS service_contract_id,
       e.GroupId AS conversation_group_id, e.ServiceId AS service_id,
       CAST(COALESCE(e.ExpiresAt, DATEADD(year, 68, e.BeganAt)) AS datetime) AS lifetime,
       e.State AS state, broker._StateName(e.State) AS state_desc, e.FarService AS far_service,
       CAST(NULL AS nvarchar(128)) AS far_broker_instance, 1 AS principal_id, 1 AS far_principal_id,
       CAST(NULL AS uniqueidentifier) AS outbound_session_key_identifier, CAST(NULL AS uniqueidentifier) AS inbound_session_key_identifier,
       CAST('19000101' AS datetime) AS security_timestamp, COALESCE(CAST(t.DueAt AS datetime), CAST('19000101' AS datetime)) AS dialog_timer,
       e.NextSequence AS send_sequence, CAST(NULL AS binary(6)) AS last_send_tran_id, CAST(NULL AS bigint) AS end_dialog_sequence,
       CASE WHEN e.IsFarEndpointDeleted = 0 THEN COALESCE(f.NextSequence, 0) END AS receive_sequence, 0 AS receive_sequence_frag,
       CAST(0 AS bigint) AS system_sequence, CAST(-1 AS bigint) AS first_out_of_order_sequence, CAST(0 AS bigint) AS last_out_of_order_sequence,
       0 AS last_out_of_order_frag, CAST(0 AS bit) AS is_system, CAST(e.Priority AS tinyint) AS priority
FROM broker._EndpointStates AS e
LEFT JOIN broker._Endpoints AS f WITH (NOLOCK) ON f.Handle = e.FarHandle
LEFT JOIN broker._Timers AS t WITH (NOLOCK) ON t.Handle = e.Handle AND t.IsLifetime = 0;
