-- Finds where a one-way message goes, and a contract under which the service accepts it.
CREATE OR ALTER PROCEDURE broker._ResolveTarget
    @ToService         nvarchar(max),
    @MessageType       nvarchar(max),
    @QueueId           int OUTPUT,
    @ServiceId         int OUTPUT,
    @ContractId        int OUTPUT,
    @MessageTypeId     int OUTPUT,
    @Priority          int OUTPUT,
    @MaxMessageBytes   int OUTPUT,
    @TimeToLiveSeconds int OUTPUT,
    @ContextKeys       nvarchar(4000) OUTPUT
AS
BEGIN
    IF XACT_STATE() = -1 EXEC broker._RequireWritable;
    SET @MessageType = COALESCE(@MessageType, N'DEFAULT');
    SELECT @QueueId = q.QueueId, @ServiceId = s.ServiceId, @MessageTypeId = t.MessageTypeId,
           @MaxMessageBytes = q.MaxMessageBytes, @TimeToLiveSeconds = COALESCE(@TimeToLiveSeconds, q.TimeToLiveSeconds), @ContextKeys = q.ContextKeys,
           @ContractId = (SELECT MIN(c.ContractId)
                          FROM broker._ServiceContracts AS c WITH (READCOMMITTED)
                          JOIN broker._ContractMessageTypes AS u WITH (READCOMMITTED) ON u.ContractId = c.ContractId
                          WHERE c.ServiceId = s.ServiceId AND u.MessageTypeId = t.MessageTypeId AND u.SentBy <> 'TARGET'),
           @Priority = CASE WHEN EXISTS (SELECT 1 FROM broker._Priorities WITH (READCOMMITTED)) THEN NULL ELSE 5 END
    FROM broker._Services AS s WITH (READCOMMITTED)
    JOIN broker._Queues AS q WITH (READCOMMITTED) ON q.QueueId = s.QueueId
    CROSS JOIN broker._MessageTypes AS t WITH (READCOMMITTED)
    WHERE s.Name = @ToService AND t.Name = @MessageType;

    IF @ContractId IS NULL
    BEGIN
        EXEC broker._FindService @ToService, @ServiceId OUTPUT;
        EXEC broker._FindMessageType @MessageType, @MessageTypeId OUTPUT;
        EXEC broker._Throw 51009,
            N'Service ''{1}'' has no contract under which it accepts message type ''{2}''. Add one with broker.DeclareService @Contracts; DEFAULT is never implied.',
            @ToService, @MessageType;
    END;
    IF USER_NAME() <> N'dbo' EXEC broker._Authorize @QueueId, 'SEND';
    IF @Priority IS NULL SET @Priority = broker._PriorityOf(@ContractId, @ServiceId, NULL);
END;
