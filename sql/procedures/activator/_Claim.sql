-- Gives a reader with no work in hand its next batch, by ending an empty one. That leaves its batch number as it is.
CREATE OR ALTER PROCEDURE broker._Claim
    @QueueId  int,
    @ReaderId bigint,
    @FencingToken    bigint,
    @ClaimedCount   int OUTPUT
AS
BEGIN
    SET NOCOUNT, XACT_ABORT ON;
    SELECT @FencingToken = @FencingToken - 1, @ClaimedCount = 0;
    BEGIN TRANSACTION;
    EXEC broker._EndBatch @QueueId, @ReaderId, @FencingToken, 1, 0, 0, @ClaimedCount OUTPUT;
    COMMIT;
END;
