-- Stores a call under its queue's settings, for a wrapper that could not simply insert it.
CREATE OR ALTER PROCEDURE broker._SendCall
    @SignatureId     uniqueidentifier,
    @Arguments       nvarchar(max),
    @OrderingKey     nvarchar(400),
    @CallId          bigint OUTPUT,
    @OrderingKeyType nvarchar(256) = NULL
AS
BEGIN
    IF XACT_STATE() = -1 EXEC broker._RequireWritable;
    DECLARE @Identity decimal(38, 0) = @@IDENTITY;
    DECLARE @QueueId int, @MaxMessageBytes int, @TimeToLiveSeconds int, @ContextKeys nvarchar(4000);
    SELECT @QueueId = q.QueueId, @MaxMessageBytes = q.MaxMessageBytes, @TimeToLiveSeconds = q.TimeToLiveSeconds, @ContextKeys = q.ContextKeys
    FROM broker._Signatures AS s WITH (READCOMMITTED)
    JOIN broker._Queues AS q WITH (READCOMMITTED) ON q.QueueId = s.QueueId
    WHERE s.SignatureId = @SignatureId;
    IF @QueueId IS NULL THROW 51002, N'This wrapper has no queue in this database. Run broker.MakeAsync for its procedure.', 1;
    IF DATALENGTH(@Arguments) > @MaxMessageBytes EXEC broker._CheckSend @QueueId, @MaxMessageBytes, @Arguments;
    IF @OrderingKeyType <> N'integer' SET @OrderingKey = broker._NormalizeOrderingKey(@OrderingKey, @OrderingKeyType);
    EXEC broker._InsertOneWayMessage @QueueId, @OrderingKey, @CallId OUTPUT, @Arguments, @TimeToLiveSeconds, @ContextKeys, @SignatureId;
    IF @Identity IS NOT NULL AND @@IDENTITY IS NULL EXEC broker._RestoreIdentity @Identity;
END;
