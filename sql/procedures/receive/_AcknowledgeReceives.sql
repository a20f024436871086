-- Drops the copies of what an activated procedure took in its last transaction, since it has come back for more or has returned.
-- The caller has checked that the transaction was not rolled back.
CREATE OR ALTER PROCEDURE broker._AcknowledgeReceives
AS
BEGIN
    DECLARE @UsesSeeks int = (SELECT IsApplied FROM broker._SeekPlanSettings);
    DECLARE @ReaderId bigint = CAST(SESSION_CONTEXT(N'broker.ReaderId') AS bigint), @None bigint;
    DELETE r FROM broker._ReceivedMessages AS r WITH (FORCESEEK) WHERE r.ReaderId = @ReaderId;
    IF CAST(SESSION_CONTEXT(N'broker.TransactionId') AS bigint) IS NOT NULL EXEC sp_set_session_context N'broker.TransactionId', @None;
END;
