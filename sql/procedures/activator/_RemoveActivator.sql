-- Forgets one activator that is leaving, and any that have lapsed.
CREATE OR ALTER PROCEDURE broker._RemoveActivator
    @ActivatorId bigint = NULL
AS
BEGIN
    SET NOCOUNT, XACT_ABORT ON;
    BEGIN TRANSACTION;
    DELETE FROM broker._Activators WHERE ActivatorId = @ActivatorId OR LeaseExpiresAt <= SYSUTCDATETIME();
    DELETE t FROM broker._ActivatorQueues AS t
    WHERE NOT EXISTS (SELECT 1 FROM broker._Activators AS a WITH (NOLOCK) WHERE a.ActivatorId = t.ActivatorId);
    COMMIT;
END;
