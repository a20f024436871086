CREATE OR ALTER VIEW broker.Activators
AS
SELECT a.ActivatorId, a.Name, a.StartedAt, a.HeartbeatAt, a.IsDraining,
       CAST(CASE WHEN a.LeaseExpiresAt > SYSUTCDATETIME() AND a.HeartbeatAt <= (SELECT LatestValidAt FROM broker._ClockTolerance) THEN 1 ELSE 0 END AS bit) AS IsAlive,
       (SELECT COUNT(*) FROM broker._Readers AS r WITH (NOLOCK) WHERE r.ActivatorId = a.ActivatorId) AS Readers
FROM broker._Activators AS a WITH (NOLOCK);
