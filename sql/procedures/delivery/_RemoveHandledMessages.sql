-- Takes handled messages out of their queue: deleted, retained until their dialog ends, or kept as history.
CREATE OR ALTER PROCEDURE broker._RemoveHandledMessages
    @QueueId    int,
    @MessageIds nvarchar(max), -- Separated by commas.
    @Count      int = NULL OUTPUT
AS
BEGIN
    DECLARE @UsesSeeks int = (SELECT IsApplied FROM broker._SeekPlanSettings);
    DECLARE @IsRetentionOn bit, @HistoryDays int, @Now datetime2 = SYSUTCDATETIME();
    SELECT @IsRetentionOn = IsRetentionOn, @HistoryDays = HistoryDays FROM broker._Queues WITH (NOLOCK) WHERE QueueId = @QueueId;
    SET @Count = 0;
    IF @IsRetentionOn = 1 OR @HistoryDays > 0
    BEGIN
        UPDATE m
        SET StorageState = CASE WHEN @IsRetentionOn = 1 AND m.Handle IS NOT NULL THEN 3 ELSE 5 END, HandledAt = @Now, Attempts = m.Attempts + 1,
            ExpiresAt = CASE WHEN @IsRetentionOn = 1 AND m.Handle IS NOT NULL THEN NULL ELSE DATEADD(day, @HistoryDays, @Now) END
        FROM STRING_SPLIT(@MessageIds, N',') AS i
        JOIN broker._Messages AS m WITH (FORCESEEK) ON m.MessageId BETWEEN CAST(i.value AS bigint) AND CAST(i.value AS bigint)
        WHERE m.StorageState + 0 = 0 AND (@HistoryDays > 0 OR m.Handle IS NOT NULL);
        SET @Count = @@ROWCOUNT;
        IF @HistoryDays > 0 RETURN;
    END;
    DELETE m
    FROM STRING_SPLIT(@MessageIds, N',') AS i
    JOIN broker._Messages AS m WITH (FORCESEEK) ON m.MessageId BETWEEN CAST(i.value AS bigint) AND CAST(i.value AS bigint)
    WHERE m.StorageState + 0 = 0;
    SET @Count = @Count + @@ROWCOUNT;
END;
