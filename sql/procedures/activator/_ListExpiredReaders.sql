-- Lists the readers of silent activators, and the caller's own, among which only it can tell the ended ones:
-- a request for a slot can arrive after its reader has given up.
CREATE OR ALTER PROCEDURE broker._ListExpiredReaders
    @ActivatorId bigint
AS
BEGIN
    SET NOCOUNT ON;
    SELECT QueueId, ReaderId, CAST(1 AS bit) AS IsOwn FROM broker._Readers WITH (NOLOCK) WHERE ActivatorId = @ActivatorId
    UNION ALL
    SELECT QueueId, ReaderId, CAST(0 AS bit) FROM broker._ExpiredReaders;
END;
