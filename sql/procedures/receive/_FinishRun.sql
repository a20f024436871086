-- The runner's last step. It needs no activator, so one that is frozen or gone leaves neither a slot taken nor an outcome unknown.
CREATE OR ALTER PROCEDURE broker._FinishRun
    @ReaderId bigint
AS
BEGIN
    IF @@TRANCOUNT > 0 THROW 51104, N'The procedure left a transaction open, which was rolled back.', 1;
    IF broker._RolledBackMessage() IS NULL EXEC broker._AcknowledgeReceives;
    IF SESSION_CONTEXT(N'broker.PendingCalls') IS NOT NULL EXEC broker.Flush;
    EXEC broker._EndCall @ReaderId;
END;
