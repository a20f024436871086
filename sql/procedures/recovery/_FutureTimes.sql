-- The leases, queue faults and schedules that were last written before the server's clock was set back.
CREATE OR ALTER VIEW broker._FutureTimes
AS
SELECT 'LEASE' AS Kind, a.ActivatorId AS Id FROM broker._Activators AS a WITH (NOLOCK)
WHERE a.HeartbeatAt > (SELECT LatestValidAt FROM broker._ClockTolerance)
UNION ALL
SELECT 'FAULT', s.QueueId FROM broker._QueueStates AS s WITH (NOLOCK)
WHERE s.FaultRetryAt IS NOT NULL
  AND CASE WHEN s.FaultRecordedAt > s.FaultSince THEN s.FaultRecordedAt ELSE s.FaultSince END > (SELECT LatestValidAt FROM broker._ClockTolerance)
UNION ALL
SELECT 'SCHEDULE', c.QueueId FROM broker._Schedules AS c WITH (NOLOCK)
WHERE c.EvaluatedThrough > (SELECT LatestValidAt FROM broker._ClockTolerance);
