-- The first message of this session's last activated receive, if it is not acknowledged and is back in its queue.
CREATE OR ALTER FUNCTION broker._RolledBackMessage ()
RETURNS bigint
AS
BEGIN
    IF CAST(SESSION_CONTEXT(N'broker.TransactionId') AS bigint) IS NULL RETURN NULL;
    DECLARE @LastId bigint = CAST(SESSION_CONTEXT(N'broker.LastId') AS bigint);
    RETURN (SELECT MessageId FROM broker._Messages WITH (NOLOCK) WHERE MessageId = @LastId AND StorageState + 0 = 0);
END;
