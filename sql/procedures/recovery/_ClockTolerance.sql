-- A record of a past event that is later than LatestValidAt was made before the server's clock was set back.
-- A smaller step delays work by no more than its own size, and needs no correction.
CREATE OR ALTER VIEW broker._ClockTolerance
AS
SELECT DATEADD(second, 20, SYSUTCDATETIME()) AS LatestValidAt;
