-- Moves queued messages to the errored messages, and ignores those that have gone meanwhile.
CREATE OR ALTER PROCEDURE broker._MoveToErrored
    @MessageIds     nvarchar(max), -- Separated by commas.
    @ErrorNumber    int,
    @ErrorMessage   nvarchar(4000),
    @ErrorProcedure nvarchar(600) = NULL,
    @ErrorLine      int = NULL,
    @BlocksPartition      bit = 0
AS
BEGIN
    DECLARE @UsesSeeks int = (SELECT IsApplied FROM broker._SeekPlanSettings);
    DECLARE @DelayedIds nvarchar(max);
    SELECT @DelayedIds = STRING_AGG(CAST(m.MessageId AS nvarchar(max)), N',')
    FROM STRING_SPLIT(@MessageIds, N',') AS i
    JOIN broker._Messages AS m WITH (FORCESEEK, NOLOCK) ON m.MessageId BETWEEN CAST(i.value AS bigint) AND CAST(i.value AS bigint)
    WHERE m.DueAt > SYSUTCDATETIME();
    IF @DelayedIds IS NOT NULL EXEC broker._WakePartitions @DelayedIds;

    UPDATE m SET StorageState = 1, ExpiresAt = NULL, DueAt = NULL, LastError = NULL
    FROM STRING_SPLIT(@MessageIds, N',') AS i
    JOIN broker._Messages AS m WITH (FORCESEEK) ON m.MessageId BETWEEN CAST(i.value AS bigint) AND CAST(i.value AS bigint)
    WHERE m.StorageState + 0 = 0;
    IF @@ROWCOUNT = 0 RETURN;
    INSERT INTO broker._Errored (MessageId, QueueId, BlockedPartitionKey, Position, IsRefused, ErrorNumber, ErrorMessage, ErrorProcedure, ErrorLine, ErroredAt,
        Service, FarService, ConversationId, GroupId, IsInitiator)
    SELECT m.MessageId, m.QueueId, CASE WHEN @BlocksPartition = 1 AND m.PartitionKey <> N'' AND LEFT(m.PartitionKey, 1) <> N'm' THEN m.PartitionKey END, m.Position, 0,
        @ErrorNumber, COALESCE(@ErrorMessage, N''), @ErrorProcedure, @ErrorLine, SYSUTCDATETIME(),
        (SELECT TOP (1) s.Name FROM broker._ServiceRecords AS s WHERE s.ServiceId = m.ServiceId), e.FarService, e.ConversationId, e.GroupId, e.IsInitiator
    FROM STRING_SPLIT(@MessageIds, N',') AS i
    JOIN broker._Messages AS m WITH (FORCESEEK, READCOMMITTED) ON m.MessageId BETWEEN CAST(i.value AS bigint) AND CAST(i.value AS bigint)
    LEFT JOIN broker._Endpoints AS e WITH (NOLOCK) ON e.Handle BETWEEN m.Handle AND m.Handle
    WHERE m.StorageState + 0 = 1 AND (SELECT TOP (1) 1 FROM broker._Errored AS x WITH (NOLOCK) WHERE x.MessageId = m.MessageId) IS NULL;
END;
