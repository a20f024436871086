-- A read never waits on Babelfish.
CREATE OR ALTER VIEW broker._UncommittedWakeups
AS
SELECT QueueId, PartitionKey, Handle, SessionId FROM broker._PartitionWatermarks WHERE 1 = 0;
