-- Prepares an errored message for a retry. One that was refused, or whose service was dropped, must now be acceptable, or @Problem says why not.
CREATE OR ALTER PROCEDURE broker._PrepareRetry
    @MessageId bigint,
    @Problem   nvarchar(2000) OUTPUT
AS
BEGIN
    DECLARE @IsRefused bit, @Service nvarchar(512), @ServiceId int, @QueueId int, @OldQueueId int, @ContractId int, @MessageTypeId int, @Handle uniqueidentifier,
            @IsInitiator bit, @Body nvarchar(max), @BinaryBody varbinary(max), @Queue nvarchar(512);
    SELECT @Problem = NULL, @IsRefused = CASE WHEN m.ServiceId = s.ServiceId THEN CAST(e.IsRefused AS int) ELSE 1 END, @Service = e.Service,
           @ServiceId = s.ServiceId, @QueueId = s.QueueId, @OldQueueId = m.QueueId, @ContractId = m.ContractId, @MessageTypeId = m.MessageTypeId,
           @Handle = m.Handle, @IsInitiator = e.IsInitiator
    FROM broker._Errored AS e
    JOIN broker._Messages AS m WITH (FORCESEEK) ON m.MessageId = e.MessageId
    LEFT JOIN broker._Services AS s ON s.Name = e.Service
    WHERE e.MessageId = @MessageId;

    IF @Service IS NULL AND @Handle IS NULL
    BEGIN
        SET @Queue = (SELECT DroppedName FROM broker._FormerTargets WITH (NOLOCK) WHERE QueueId = @OldQueueId AND ServiceId = 0);
        IF @Queue IS NOT NULL SET @Problem = broker._FormatString(N'Queue ''{1}'' was dropped. Add it with broker.DeclareQueue or broker.MakeAsync.', @Queue, NULL, NULL);
        RETURN;
    END;
    IF @ServiceId IS NULL
        SET @Problem = broker._FormatString(N'Service ''{1}'' does not exist. Add it with broker.DeclareService.', @Service, NULL, NULL);
    ELSE IF @IsRefused = 1 AND COALESCE(@IsInitiator, 0) = 0
        AND NOT EXISTS (SELECT 1 FROM broker._ServiceContracts WHERE ServiceId = @ServiceId AND ContractId = @ContractId)
        SET @Problem = broker._FormatString(N'Service ''{1}'' does not support the message''s contract. Add it with broker.DeclareService.', @Service, NULL, NULL);
    ELSE IF @IsRefused = 1
    BEGIN
        SELECT @Body = Body, @BinaryBody = BinaryBody FROM broker._Messages WITH (FORCESEEK) WHERE MessageId = @MessageId;
        EXEC broker._Validate @MessageTypeId, @Body, @BinaryBody, @Problem OUTPUT;
    END;
    IF @Problem IS NOT NULL RETURN;

    IF @QueueId <> @OldQueueId EXEC broker._WakePartitions @MessageId, @QueueId;
    IF @IsRefused = 1 OR @QueueId <> @OldQueueId
        UPDATE m SET QueueId = @QueueId, ServiceId = @ServiceId FROM broker._Messages AS m WITH (FORCESEEK) WHERE MessageId = @MessageId;
    IF @Handle IS NOT NULL EXEC broker._RestoreEndpoint @MessageId;
END;
