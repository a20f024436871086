-- Locks the reader's row for the procedure's transaction, and notes, copies and reserves what the procedure is receiving.
CREATE OR ALTER PROCEDURE broker._AfterActivatedReceive
    @QueueId    int,
    @MessageIds nvarchar(max),
    @FirstId    bigint,
    @Count      int
AS
BEGIN
    DECLARE @Received int = COALESCE(CAST(SESSION_CONTEXT(N'broker.Received') AS int), 0) + @Count,
            @ReaderId bigint = CAST(SESSION_CONTEXT(N'broker.ReaderId') AS bigint),
            @IsAutocommit int = COALESCE(CAST(SESSION_CONTEXT(N'broker.IsAutocommit') AS int), 0),
            @TransactionId bigint = (SELECT TransactionId FROM broker._CurrentTransaction), @TransactionCount int = @Count,
            @FirstIds nvarchar(3000) = CAST(@FirstId AS nvarchar(20)), @IsIsolated int, @UnorderedPosition bigint,
            @Context nvarchar(max), @Keys nvarchar(4000), @StopAt bigint, @None int;
    UPDATE broker._Readers WITH (UPDLOCK) SET ReceivedAt = SYSUTCDATETIME() WHERE QueueId = @QueueId AND ReaderId = @ReaderId;
    IF @@ROWCOUNT = 0 THROW 51201, N'The reader has no slot: its lease expired, or it was stopped.', 1;
    SELECT @Context = m.Context, @Keys = q.ContextKeys, @IsIsolated = CASE WHEN m.BatchLimit = 1 THEN 1 ELSE 0 END,
           @UnorderedPosition = CASE WHEN m.PartitionKey = N'' THEN m.Position END,
           @StopAt = CASE WHEN q.HandlerTimeoutSeconds > 0 AND broker._IsBabelfish() = 0
                          THEN DATEDIFF_BIG(millisecond, '20200101', SYSUTCDATETIME()) + q.HandlerTimeoutSeconds * CAST(500 AS bigint) END
    FROM broker._Messages AS m WITH (FORCESEEK) JOIN broker._Queues AS q ON q.QueueId = m.QueueId WHERE m.MessageId = @FirstId;

    IF @TransactionId = CAST(SESSION_CONTEXT(N'broker.TransactionId') AS bigint)
        SELECT @TransactionCount = @Count + CAST(SESSION_CONTEXT(N'broker.TransactionCount') AS int),
               @FirstIds = LEFT(CONCAT(@FirstId, N',', CAST(SESSION_CONTEXT(N'broker.FirstIds') AS nvarchar(3000))), 3000),
               @IsIsolated = @IsIsolated | CAST(SESSION_CONTEXT(N'broker.IsIsolated') AS int),
               @IsAutocommit = COALESCE((SELECT TOP (1) CAST(IsAutocommitted AS int) FROM broker._ReceivedMessages WITH (FORCESEEK) WHERE ReaderId = @ReaderId), 0);
    ELSE IF @IsAutocommit = 1
        EXEC sp_set_session_context N'broker.IsAutocommit', @None;

    INSERT INTO broker._ReceivedMessages (ReaderId, MessageId, IsAutocommitted, QueueId, PartitionKey, Position, MessageTypeId, Attempts, SentAt, SenderLogin,
        ServiceId, ContractId, Handle, SequenceNumber, RelayId, FarService, ConversationId, GroupId, IsInitiator, TraceParent, Context, Body, BinaryBody)
    SELECT @ReaderId, m.MessageId, @IsAutocommit, m.QueueId, m.PartitionKey, m.Position, m.MessageTypeId, m.Attempts + 1, m.SentAt, m.SenderLogin,
        m.ServiceId, m.ContractId, m.Handle, m.SequenceNumber, m.RelayId, e.FarService, e.ConversationId, e.GroupId, e.IsInitiator, m.TraceParent, m.Context,
        m.Body, m.BinaryBody
    FROM STRING_SPLIT(@MessageIds, N',') AS i
    CROSS APPLY (SELECT TOP (1) * FROM broker._Messages WITH (FORCESEEK) WHERE MessageId = CAST(i.value AS bigint)) AS m
    OUTER APPLY (SELECT TOP (1) FarService, ConversationId, GroupId, IsInitiator FROM broker._Endpoints WITH (NOLOCK) WHERE Handle = m.Handle) AS e;

    EXEC broker._ReserveMessage @QueueId, @FirstId, @UnorderedPosition;
    EXEC sp_set_session_context N'broker.LastId', @FirstId;
    EXEC sp_set_session_context N'broker.LastCount', @Count;
    EXEC sp_set_session_context N'broker.FirstIds', @FirstIds;
    EXEC sp_set_session_context N'broker.IsIsolated', @IsIsolated;
    EXEC sp_set_session_context N'broker.TransactionCount', @TransactionCount;
    EXEC sp_set_session_context N'broker.TransactionId', @TransactionId;
    EXEC sp_set_session_context N'broker.Received', @Received;
    IF @StopAt IS NOT NULL EXEC sp_set_session_context N'broker.StopAt', @StopAt;
    IF @Keys IS NOT NULL EXEC broker._RestoreContext @QueueId, @Context;
END;
