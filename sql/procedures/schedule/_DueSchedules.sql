-- Lists the schedules that have a tick due or an expression that no activator has read, with the database's time.
CREATE OR ALTER PROCEDURE broker._DueSchedules
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @Now datetime2 = SYSUTCDATETIME();
    SELECT QueueId, Revision, Name, Cron, TimeZone, EvaluatedThrough, @Now AS ReadAt
    FROM broker._Schedules WITH (READPAST, READCOMMITTEDLOCK)
    WHERE IsEnabled = 1 AND Problem IS NULL AND (NextTickAt IS NULL OR NextTickAt <= @Now);
END;
