-- Does a bounded share of the work that time makes due. It skips what other transactions have locked; the timeout covers a lost race.
CREATE OR ALTER PROCEDURE broker._Housekeep
    @HasMore bit OUTPUT
AS
BEGIN
    DECLARE @UsesSeeks int = (SELECT IsApplied FROM broker._SeekPlanSettings);
    SET NOCOUNT, XACT_ABORT ON;
    SET LOCK_TIMEOUT 1000;
    DECLARE @Now datetime2 = SYSUTCDATETIME(), @Count int, @Total int;
    EXEC broker._RemoveActivator;
    EXEC broker._FireTimers 1000, @FiredCount = @Total OUTPUT;

    DELETE m
    FROM (SELECT TOP (1000) MessageId FROM broker._UnlockedMessages WHERE ExpiresAt <= @Now AND StorageState + 0 = 5 ORDER BY ExpiresAt) AS Old
    JOIN broker._UnlockedMessages AS m WITH (FORCESEEK) ON m.MessageId BETWEEN Old.MessageId AND Old.MessageId
    WHERE m.StorageState + 0 = 5;
    SET @Total = @Total + @@ROWCOUNT;
    DELETE TOP (1000) k FROM broker._UnlockedDeduplicationKeys AS k WITH (FORCESEEK) WHERE k.ExpiresAt <= @Now;
    SET @Total = @Total + @@ROWCOUNT;
    EXEC broker._ExpireMessages @Count OUTPUT;

    SET @HasMore = 0;
    IF EXISTS (SELECT 1 FROM broker._DueSweep) EXEC broker._SweepPartitions @HasMore OUTPUT;
    IF @Total + @Count >= 1000 SET @HasMore = 1;
    IF EXISTS (SELECT 1 FROM broker._DueFormerTargets) EXEC broker._AdoptLateMessages;
    EXEC broker._PurgeCallReceipts;
    EXEC broker._TransmitAll @Wait = 0;
END;
