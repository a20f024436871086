-- Returns a reader's batch to a Go handler or a relay.
CREATE OR ALTER PROCEDURE broker._ReadBatch
    @ReaderId bigint,
    @ClaimedCount   int
AS
BEGIN
    DECLARE @UsesSeeks int = (SELECT IsApplied FROM broker._SeekPlanSettings);
    SET NOCOUNT ON;
    SELECT TOP (@ClaimedCount) MessageId, COALESCE(MessageType, N'') AS MessageType, Body, BinaryBody, ConversationHandle, ConversationGroupId, OrderingKey,
           Attempt, COALESCE(SenderLogin, N'') AS SenderLogin, SentAt, COALESCE(TraceParent, '') AS TraceParent, RelayId
    FROM broker._Batches
    WHERE ReaderId = @ReaderId AND IsIntercepted = 0
    ORDER BY Priority DESC, DispatchOrder, Position;
END;
