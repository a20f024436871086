CREATE TABLE dbo.Orders (
    OrderId  int NOT NULL PRIMARY KEY,
    Item     nvarchar(100) NOT NULL,
    Payments int NOT NULL DEFAULT 0
);

EXEC broker.DeclareMessageType @Name = N'OrderPlaced', @Validation = N'JSON';
EXEC broker.DeclareMessageType @Name = N'OrderPaid', @Validation = N'JSON';
EXEC broker.DeclareContract @Name = N'OrderEvents', @SentByInitiator = N'OrderPlaced, OrderPaid';

-- The outbox: whatever is sent to this service goes on to the destination "events".
EXEC broker.DeclareRelay @Queue = N'Outbox', @Destination = N'events';
EXEC broker.DeclareService @Name = N'Outbox', @Queue = N'Outbox', @Contracts = N'OrderEvents';
GO
CREATE PROCEDURE dbo.usp_RecordPayment @Body nvarchar(max)
AS
BEGIN
    DECLARE @OrderId int = CAST(JSON_VALUE(@Body, '$.order') AS int);
    IF NOT EXISTS (SELECT 1 FROM dbo.Orders WHERE OrderId = @OrderId) THROW 50001, N'The payment is for an unknown order.', 1;
    UPDATE dbo.Orders SET Payments = Payments + 1 WHERE OrderId = @OrderId;
    EXEC broker.Enqueue @ToService = N'Outbox', @MessageType = N'OrderPaid', @Body = @Body, @OrderingKey = @OrderId;
END;
GO
-- The inbox: a payment provider's notices, which may come more than once.
EXEC broker.DeclareQueue @Name = N'Payments', @Procedure = N'dbo.usp_RecordPayment';
EXEC broker.DeclareService @Name = N'Payments', @Queue = N'Payments', @Contracts = N'DEFAULT';
