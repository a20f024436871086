-- Reports whether an activator's housekeeper has anything to do. It writes nothing and waits for nothing.
CREATE OR ALTER PROCEDURE broker._FindDueTasks
    @ActivatorId bigint,
    @ReaderCount int, -- How many readers the activator is running.
    @HasDueTasks bit OUTPUT
AS
BEGIN
    DECLARE @Now datetime2 = SYSUTCDATETIME();
    SET @HasDueTasks = CASE
        WHEN (SELECT TOP (1) DueAt FROM broker._Timers WITH (NOLOCK) ORDER BY DueAt) <= @Now
          OR (SELECT TOP (1) ExpiresAt FROM broker._Messages WITH (NOLOCK) WHERE ExpiresAt IS NOT NULL ORDER BY ExpiresAt) <= @Now
          OR (SELECT TOP (1) ExpiresAt FROM broker._DeduplicationKeys WITH (NOLOCK) ORDER BY ExpiresAt) <= @Now
          OR (SELECT TOP (1) ExpiresAt FROM broker._CallReceipts WITH (NOLOCK) ORDER BY ExpiresAt) <= @Now
          OR EXISTS (SELECT 1 FROM broker._Activators WITH (NOLOCK) WHERE LeaseExpiresAt <= @Now)
          OR EXISTS (SELECT 1 FROM broker._ExpiredReaders)
          OR (SELECT COUNT(*) FROM broker._Readers WITH (NOLOCK) WHERE ActivatorId = @ActivatorId) > @ReaderCount
          OR EXISTS (SELECT 1 FROM broker._Deliverable)
          OR EXISTS (SELECT 1 FROM broker._PendingEnds WITH (NOLOCK))
          OR EXISTS (SELECT 1 FROM broker._DueFormerTargets)
          OR EXISTS (SELECT 1 FROM broker._DueSweep)
        THEN 1 ELSE 0 END;
END;
