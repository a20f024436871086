-- The first statement of a batch's transaction. A takeover must update this same row, so it cannot
-- overlap work that the server is still running for a dead activator.
CREATE OR ALTER PROCEDURE broker._BeginBatch
    @QueueId  int,
    @ReaderId bigint,
    @FencingToken    bigint
AS
BEGIN
    SET NOCOUNT ON;
    UPDATE broker._Readers WITH (UPDLOCK) SET FencingToken = FencingToken + 1, SessionId = @@SPID
    WHERE QueueId = @QueueId AND ReaderId = @ReaderId AND FencingToken = @FencingToken;
    IF @@ROWCOUNT = 0 THROW 51201, N'The reader''s fencing token is stale: its lease expired, or it was stopped.', 1;
END;
