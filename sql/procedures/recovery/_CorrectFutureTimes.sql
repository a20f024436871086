-- After the server's clock has been set back, restarts each wait that was computed from the wrong time.
-- A lease, delay or timer keeps its length, so none ends early.
CREATE OR ALTER PROCEDURE broker._CorrectFutureTimes
AS
BEGIN
    SET NOCOUNT, XACT_ABORT ON;
    SET LOCK_TIMEOUT 1000;
    DECLARE @Now datetime2 = SYSUTCDATETIME(), @LatestValidAt datetime2 = (SELECT LatestValidAt FROM broker._ClockTolerance);
    UPDATE broker._Activators SET HeartbeatAt = @Now, LeaseExpiresAt = DATEADD(millisecond, DATEDIFF(millisecond, HeartbeatAt, LeaseExpiresAt), @Now)
    WHERE HeartbeatAt > @LatestValidAt;

    -- broker._FutureTimes lists a row that is skipped here again.
    UPDATE s SET FaultRetryAt = @Now, FaultRecordedAt = @Now, FaultSince = CASE WHEN s.FaultSince < @Now THEN s.FaultSince ELSE @Now END
    FROM broker._QueueStates AS s WITH (READPAST, READCOMMITTEDLOCK)
    WHERE s.FaultRetryAt IS NOT NULL AND s.QueueId IN (SELECT Id FROM broker._FutureTimes WHERE Kind = 'FAULT');
    UPDATE c SET EvaluatedThrough = @Now, NextTickAt = NULL, Revision = Revision + 1
    FROM broker._Schedules AS c WITH (READPAST, READCOMMITTEDLOCK) WHERE c.EvaluatedThrough > @LatestValidAt;

    UPDATE t SET StartedAt = @Now, DueAt = DATEADD(second, DATEDIFF(second, t.StartedAt, t.DueAt), @Now)
    FROM (SELECT Handle FROM broker._Timers WITH (NOLOCK) WHERE IsLifetime = 0 AND StartedAt > @LatestValidAt) AS Future
    JOIN broker._Timers AS t WITH (FORCESEEK) ON t.Handle = Future.Handle AND t.IsLifetime = 0
    WHERE t.StartedAt > @LatestValidAt;
    EXEC broker._CorrectFutureDelays @LatestValidAt;
END;
