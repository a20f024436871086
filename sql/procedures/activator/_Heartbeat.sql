-- Renews an activator's lease, and tells it what else is needed. It touches no row that work locks.
CREATE OR ALTER PROCEDURE broker._Heartbeat
    @ActivatorId    bigint,
    @LeaseMs        int,
    @IsDraining     bit,
    @ReaderCount    int,
    @IsRegistered   bit OUTPUT, -- If 0, the activator calls broker._RegisterActivator.
    @HasFutureTimes bit OUTPUT, -- If 1, it calls broker._CorrectFutureTimes.
    @HasDueTasks    bit OUTPUT
AS
BEGIN
    DECLARE @UsesSeeks int = (SELECT IsApplied FROM broker._SeekPlanSettings);
    SET NOCOUNT, XACT_ABORT ON;
    -- This comes first, because the renewal overwrites the activator's own HeartbeatAt.
    SET @HasFutureTimes = CASE WHEN EXISTS (SELECT 1 FROM broker._FutureTimes) THEN 1 ELSE 0 END;
    DECLARE @Now datetime2 = SYSUTCDATETIME();
    UPDATE broker._Activators SET HeartbeatAt = @Now, LeaseExpiresAt = DATEADD(millisecond, @LeaseMs, @Now), IsDraining = @IsDraining
    WHERE ActivatorId = @ActivatorId;
    SET @IsRegistered = @@ROWCOUNT;
    EXEC broker._FindDueTasks @ActivatorId, @ReaderCount, @HasDueTasks OUTPUT;
END;
