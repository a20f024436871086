-- Completes up to @Limit pending ends whose endpoints are unlocked. The filters select by the far side, which waits for the EndDialog.
CREATE OR ALTER PROCEDURE broker._CompletePendingEnds
    @Limit       int,
    @OnlyQueueId int,
    @OnlyGroupId uniqueidentifier
AS
BEGIN
    DECLARE @Handle uniqueidentifier, @QueueId int, @GroupKey nvarchar(402), @IsGranted bit, @Code int, @Description nvarchar(max), @WithCleanup bit;
    DECLARE Pending CURSOR LOCAL STATIC FOR
        SELECT p.Handle, s.QueueId, COALESCE(CAST(e.GroupId AS nvarchar(36)), CAST(p.Handle AS nvarchar(36)))
        FROM broker._PendingEnds AS p WITH (READPAST, READCOMMITTEDLOCK)
        LEFT JOIN broker._Endpoints AS e WITH (NOLOCK) ON e.Handle BETWEEN p.Handle AND p.Handle
        LEFT JOIN broker._Endpoints AS f WITH (NOLOCK) ON f.Handle BETWEEN e.FarHandle AND e.FarHandle
        LEFT JOIN broker._ServiceRecords AS s ON s.ServiceId = e.ServiceId
        LEFT JOIN broker._ServiceRecords AS r ON r.ServiceId = COALESCE(f.ServiceId, e.ServiceId)
        WHERE (@OnlyQueueId IS NULL OR r.QueueId = @OnlyQueueId) AND (@OnlyGroupId IS NULL OR f.GroupId = @OnlyGroupId)
          AND (e.Handle IS NULL OR ((SELECT TOP (1) 1 FROM broker._UnlockedEndpoints AS u WHERE u.Handle = e.Handle) = 1
                                    AND s.QueueId IN (SELECT QueueId FROM broker._StableQueues) AND r.QueueId IN (SELECT QueueId FROM broker._StableQueues)))
          AND (f.Handle IS NULL OR (SELECT TOP (1) 1 FROM broker._UnlockedEndpoints AS u WHERE u.Handle = f.Handle) = 1)
          AND (SELECT TOP (1) 1 FROM broker._ReaderLeases AS l WHERE l.PartitionKey = CAST(p.Handle AS nvarchar(402))) IS NULL
        ORDER BY p.RequestedAt;
    OPEN Pending;
    FETCH NEXT FROM Pending INTO @Handle, @QueueId, @GroupKey;
    WHILE @@FETCH_STATUS = 0 AND @Limit > 0
    BEGIN
        BEGIN TRANSACTION;
        EXEC broker._LockGroup @QueueId, @GroupKey, 0, @IsGranted OUTPUT;
        SET @WithCleanup = NULL;
        IF @IsGranted = 1
            SELECT TOP (1) @Code = Code, @Description = Description, @WithCleanup = WithCleanup
            FROM broker._PendingEnds WITH (READPAST, READCOMMITTEDLOCK) WHERE Handle = @Handle ORDER BY RequestedAt;
        IF @WithCleanup IS NOT NULL
        BEGIN
            -- Housekeeping excludes claims, so that a busy queue cannot keep the end pending.
            IF @OnlyQueueId IS NULL EXEC broker._LockQueue @QueueId;
            DELETE FROM broker._PendingEnds WITH (READPAST, READCOMMITTEDLOCK) WHERE Handle = @Handle;
            EXEC broker._End @Handle, @Code, @Description, @WithCleanup;
            SET @Limit = @Limit - 1;
        END;
        COMMIT;
        FETCH NEXT FROM Pending INTO @Handle, @QueueId, @GroupKey;
    END;
    CLOSE Pending;
    DEALLOCATE Pending;
END;
