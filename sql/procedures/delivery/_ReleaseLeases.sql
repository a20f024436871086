-- Ends a reader's leases. A partition with messages left gets one watermark, which is due when its first message is ready.
-- One that made progress or waits for a retry goes to the end of the dispatch order, so that it starves no other.
-- After progress, a Receive keeps Service Broker's order instead, oldest message first. Its @ReaderId is a new message id, negated.
CREATE OR ALTER PROCEDURE broker._ReleaseLeases
    @ReaderId bigint
AS
BEGIN
    IF EXISTS (SELECT 1 FROM broker._Leases WITH (NOLOCK) WHERE ReaderId = @ReaderId AND LastPosition IS NOT NULL)
    BEGIN
        DECLARE @LastDispatchOrder bigint, @ReceiveDispatchOrder bigint;
        IF @ReaderId > 0 EXEC broker._NextPosition @LastDispatchOrder OUTPUT;
        ELSE SET @ReceiveDispatchOrder = @ReaderId * -100000; -- A positive @ReaderId would overflow.
        -- No other transaction removes a leased partition's unexpired messages, so NOLOCK can at worst make it due too early.
        INSERT INTO broker._PartitionWatermarks (QueueId, PartitionKey, LastPosition, Priority, Handle, DispatchOrder, DueAt)
        SELECT l.QueueId, l.PartitionKey, l.LastPosition, l.Priority, l.Handle,
               CASE WHEN Head.Attempts > 0 AND Head.ReadyAt > '19000101' THEN COALESCE(@LastDispatchOrder, @ReceiveDispatchOrder)
                    WHEN Head.Position <= l.FromPosition THEN l.DispatchOrder
                    ELSE COALESCE(@LastDispatchOrder, Head.MessageId * 100000) END,
               CASE WHEN Head.ReadyAt > l.LeasedAt THEN Head.ReadyAt ELSE '19000101' END
        FROM broker._Leases AS l WITH (NOLOCK)
        CROSS APPLY (SELECT TOP (1) m.Position, m.MessageId, m.Attempts, m.ReadyAt FROM broker._QueuedMessages AS m WITH (FORCESEEK, NOLOCK)
                     WHERE m.QueueId = l.QueueId AND m.PartitionKey = l.PartitionKey
                       AND m.Position BETWEEN CASE WHEN l.FromPosition < 0 THEN l.FromPosition ELSE 0 END AND l.LastPosition
                     ORDER BY m.Position) AS Head
        WHERE l.ReaderId = @ReaderId AND l.LastPosition IS NOT NULL;
    END;
    DELETE l FROM broker._Leases AS l WITH (FORCESEEK) WHERE l.ReaderId = @ReaderId;
END;
