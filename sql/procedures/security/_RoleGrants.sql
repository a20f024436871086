-- Which role may use each object that is called or read from outside. The activator and the administrator
-- also have what the sender, the reader and the operator have.
CREATE OR ALTER VIEW broker._RoleGrants
AS
SELECT CAST(RoleName AS nvarchar(128)) AS RoleName, CAST(ObjectName AS nvarchar(128)) AS ObjectName
FROM (
    SELECT N'broker_sender' AS RoleName, ObjectName FROM (VALUES
        (N'Enqueue'), (N'EnqueueMany'), (N'_EnqueuePacked'), (N'Publish'), (N'Flush')
    ) AS Sender (ObjectName)
    UNION ALL
    -- Nothing here may show the messages of a queue without calling broker._Authorize.
    SELECT N'broker_reader', ObjectName FROM (VALUES
        (N'BeginDialog'), (N'Send'), (N'SendXml'), (N'EndConversation'), (N'BeginConversationTimer'), (N'MoveConversation'),
        (N'Receive'), (N'ReceiveOne'), (N'GetConversationGroup'), (N'BodyAsXml'), (N'PrepareNativeReceive'), (N'FailPermanently')
    ) AS Reader (ObjectName)
    UNION ALL
    SELECT N'broker_operator', ObjectName FROM (VALUES
        (N'PauseQueue'), (N'ResumeQueue'), (N'RetryErrored'), (N'DiscardErrored'),
        (N'Messages'), (N'ErroredMessages'), (N'History'), (N'Calls'), (N'QueueContents'), (N'TransmissionQueue'), (N'NativeTransmissionQueue'),
        (N'QueueStatus'), (N'HeldKeys'), (N'Blockers'), (N'LeakedConversations'), (N'Diagnose'), (N'FindErrored'), (N'PeekQueue'), (N'QueueGrants'),
        (N'_SchemaVersion'), (N'QueueHealth'), (N'ErroredSummary'), (N'Activators'), (N'ConversationEndpoints'), (N'ConversationGroups'),
        (N'Queues'), (N'Services'), (N'ServiceContracts'), (N'Contracts'), (N'ContractMessageTypes'), (N'MessageTypes'), (N'Priorities'),
        (N'Relays'), (N'Topics'), (N'Subscriptions'), (N'Schedules'),
        (N'NativeConversationEndpoints'), (N'NativeConversationGroups'), (N'NativeConversationPriorities'), (N'NativeServices'),
        (N'NativeServiceContractMessageUsages'), (N'NativeServiceContractUsages'), (N'NativeServiceContracts'),
        (N'NativeServiceMessageTypes'), (N'NativeServiceQueueUsages'), (N'NativeServiceQueues')
    ) AS Operator (ObjectName)
    UNION ALL
    SELECT N'broker_activator', ObjectName FROM (VALUES
        (N'_Heartbeat'), (N'_RemoveActivator'), (N'_ListReadyQueues'), (N'_Housekeep'), (N'_ListExpiredReaders'), (N'_TakeOver'),
        (N'_StartReader'), (N'_StopReader'), (N'_Claim'), (N'_BeginGoBatch'), (N'_ReadBatch'), (N'_TakeMessage'), (N'_CommitGoBatch'),
        (N'_RegisterActivator'), (N'_CorrectFutureTimes'), (N'_CheckRequest'), (N'_ReleaseAbandonedLocks'),
        (N'_CompleteBatch'), (N'_CompleteCall'), (N'_RecordBatchFailure'), (N'_EndActivation'), (N'_GetActivationState'), (N'_RequestYield'), (N'_RecordLostActivation'), (N'_DueSchedules'), (N'_Tick')
    ) AS Activator (ObjectName)
    UNION ALL
    SELECT N'broker_admin', ObjectName FROM (VALUES
        (N'DeclareMessageType'), (N'DeclareContract'), (N'DeclareQueue'), (N'DeclareService'), (N'DeclarePriority'), (N'MakeAsync'),
        (N'DropMessageType'), (N'DropContract'), (N'DropQueue'), (N'DropService'), (N'DropPriority'), (N'DropAsync'),
        (N'CreateNativeQueue'), (N'AlterNativeQueue'), (N'DropNativeQueue'), (N'SetServiceContract'),
        (N'DeclareRelay'), (N'DropRelay'), (N'DeclareTopic'), (N'DropTopic'), (N'Subscribe'), (N'Unsubscribe'), (N'DeclareSchedule'), (N'DropSchedule'),
        (N'GrantQueue'), (N'RevokeQueue')
    ) AS Administrator (ObjectName)
) AS Granted;
