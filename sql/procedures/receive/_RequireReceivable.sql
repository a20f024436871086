CREATE OR ALTER PROCEDURE broker._RequireReceivable
    @QueueId int,
    @Queue   nvarchar(1000)
AS
BEGIN
    DECLARE @Problem int = (
        SELECT CASE WHEN q.DisabledAt IS NOT NULL THEN 51013
                    WHEN q.HandlerKind = 'RECEIVER' THEN 0
                    WHEN q.HandlerKind IS NOT NULL
                      OR EXISTS (SELECT 1 FROM broker._ActivatorQueues AS t WITH (NOLOCK)
                                 JOIN broker._Activators AS a WITH (NOLOCK) ON a.ActivatorId = t.ActivatorId
                                 WHERE t.QueueName = q.Name AND t.HasGoHandler = 1 AND a.LeaseExpiresAt > SYSUTCDATETIME()) THEN 51014
                    ELSE 0 END
        FROM broker._Queues AS q WITH (READCOMMITTED) WHERE q.QueueId = @QueueId);
    IF @Problem IS NULL EXEC broker._Throw 51002, N'Queue ''{1}'' has been dropped.', @Queue;
    IF @Problem = 51013 EXEC broker._Throw 51013, N'Queue ''{1}'' is off. Turn it on with broker.DeclareQueue @Status = 1.', @Queue;
    IF @Problem = 51014
        EXEC broker._Throw 51014,
            N'Queue ''{1}'' has a handler, so only the activator may take its messages. To receive from it, first remove the handler.', @Queue;
END;
