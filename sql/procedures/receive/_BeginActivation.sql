-- Marks the session as running a procedure that receives for itself. The run's state is in session context, which outlives a rollback:
--   Received          how many messages it has taken. NULL until it has taken one, or has found none to take
--   TransactionId     the last transaction that took messages, until they are acknowledged
--   TransactionCount  how many that transaction took; FirstIds lists the first message of each of its receives
--   LastId, LastCount the first message, and the count, of its last receive
--   IsIsolated        1 if that transaction took a message which must be alone in it
--   IsAutocommit      1 while a receive runs outside the procedure's transactions
--   Reservation       the session lock of broker._ReserveMessage
--   EmptyCount        how many receives in succession were made to come back empty
--   IsAborted         1 once broker._AbortActivation has ended the run
--   StopAt            when it must stop taking messages, in milliseconds; StartedAt is on the same scale
CREATE OR ALTER PROCEDURE broker._BeginActivation
    @QueueId  int,
    @ReaderId bigint
AS
BEGIN
    DECLARE @None bigint, @FaultKind varchar(20), @Fault nvarchar(4000), @Resource nvarchar(255) = CONCAT(N'broker call ', @ReaderId), @LockResult int;
    -- A procedure that no longer fits its queue fails at its call, which reports it.
    IF NOT EXISTS (SELECT 1 FROM broker._RunnerSettings WHERE QueueId = @QueueId)
    BEGIN
        BEGIN TRANSACTION;
        EXEC broker._RefreshHandler @QueueId, @FaultKind OUTPUT, @Fault OUTPUT;
        COMMIT;
    END;
    -- As for a call in the OWN mode, this lock keeps the reader's slot for as long as the server runs the procedure.
    EXEC broker._GetApplicationLock @Resource, 'Session', 1, @LockResult OUTPUT;

    -- Babelfish cannot cancel a procedure that hangs, so there the whole run has a time limit, and must end before it.
    -- Elsewhere a wait must end before the activator takes it for a procedure that hangs.
    DECLARE @StartedAt bigint = DATEDIFF_BIG(millisecond, '20200101', SYSUTCDATETIME());
    DECLARE @StopAt bigint = (SELECT @StartedAt + NULLIF(HandlerTimeoutSeconds, 0) * CAST(CASE WHEN broker._IsBabelfish() = 1 THEN 1000 ELSE 500 END AS bigint)
                              FROM broker._Queues WITH (NOLOCK) WHERE QueueId = @QueueId);
    EXEC sp_set_session_context N'broker.QueueId', @QueueId;
    EXEC sp_set_session_context N'broker.ReaderId', @ReaderId;
    EXEC sp_set_session_context N'broker.StartedAt', @StartedAt;
    EXEC sp_set_session_context N'broker.StopAt', @StopAt;
    EXEC sp_set_session_context N'broker.Received', @None;
    EXEC sp_set_session_context N'broker.EmptyCount', @None;
END;
