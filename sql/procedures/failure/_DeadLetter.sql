-- Copies an errored message to a dead-letter queue, as a one-way message.
CREATE OR ALTER PROCEDURE broker._DeadLetter
    @MessageId bigint,
    @QueueId   int
AS
BEGIN
    DECLARE @Body nvarchar(max), @BinaryBody varbinary(max), @MessageTypeId int, @Context nvarchar(max), @TraceParent varchar(200);
    SELECT @Body = Body, @BinaryBody = BinaryBody, @MessageTypeId = MessageTypeId, @Context = Context, @TraceParent = TraceParent
    FROM broker._Messages WITH (FORCESEEK, READCOMMITTED) WHERE MessageId = @MessageId;
    IF @MessageTypeId >= 14
        EXEC broker._InsertMessage @QueueId, N'', NULL, @Body, NULL, @BinaryBody, @MessageTypeId, @Context = @Context, @TraceParent = @TraceParent;
END;
