-- Puts a system message on an endpoint's own queue: EndDialog (2), DialogTimer (5), or an Error (1).
CREATE OR ALTER PROCEDURE broker._Notify
    @Handle        uniqueidentifier,
    @MessageTypeId int,
    @Sequence      bigint,
    @Code          int = NULL,
    @Description   nvarchar(max) = NULL
AS
BEGIN
    DECLARE @QueueId int, @ServiceId int, @ContractId int, @Priority int, @Body nvarchar(max), @PartitionKey nvarchar(402) = CAST(@Handle AS nvarchar(36));
    SELECT @QueueId = s.QueueId, @ServiceId = e.ServiceId, @ContractId = e.ContractId, @Priority = e.Priority
    FROM broker._Endpoints AS e WITH (NOLOCK)
    JOIN broker._Services AS s WITH (READCOMMITTED) ON s.ServiceId = e.ServiceId
    WHERE e.Handle = @Handle;
    IF @QueueId IS NULL RETURN;

    -- XML 1.0 has no way to write most control characters.
    DECLARE @Control int = 1;
    WHILE @Description IS NOT NULL AND @Control < 32
    BEGIN
        IF @Control NOT IN (9, 10, 13) SET @Description = REPLACE(@Description COLLATE Latin1_General_BIN2, NCHAR(@Control), N'?');
        SET @Control = @Control + 1;
    END;
    IF @MessageTypeId = 1
        SET @Body = CONCAT(N'<?xml version="1.0"?><Error xmlns="http://schemas.microsoft.com/SQL/ServiceBroker/Error"><Code>', @Code, N'</Code><Description>',
            REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(@Description, N'&', N'&amp;'), N'<', N'&lt;'), N'>', N'&gt;'), N'''', N'&apos;'), N'"', N'&quot;'),
            N'</Description></Error>');
    EXEC broker._InsertMessage @QueueId, @PartitionKey, NULL, @Body, NULL, NULL, @MessageTypeId, @ServiceId, @ContractId, @Handle, @Sequence, @Priority;
END;
