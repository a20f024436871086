CREATE TABLE dbo.Handled (Id int IDENTITY PRIMARY KEY, Body nvarchar(100) NOT NULL);
CREATE TABLE dbo.Repaired (Body nvarchar(100) NOT NULL);
GO
-- The insert comes last, so that a failure leaves no row in the OWN mode either.
CREATE PROCEDURE dbo.Handle @Body nvarchar(max), @BinaryBody varbinary(max), @ConversationHandle uniqueidentifier AS
BEGIN
    IF @Body IS NULL RETURN;
    IF NOT EXISTS (SELECT 1 FROM dbo.Repaired WITH (NOLOCK) WHERE Body = @Body)
    BEGIN
        IF @Body LIKE N'% fails%' THROW 50000, N'The body asks for a failure.', 1;
        IF @Body LIKE N'% invalid%' EXEC broker.FailPermanently N'The body asks for a permanent failure.';
        IF @Body LIKE N'% ends%' AND @ConversationHandle IS NOT NULL EXEC broker.EndConversation @ConversationHandle;
    END;
    INSERT dbo.Handled (Body) VALUES (@Body);
END;
GO
CREATE PROCEDURE dbo.Call @Text nvarchar(100), @Key nvarchar(10) AS EXEC dbo.Handle @Text, NULL, NULL;
GO
CREATE PROCEDURE dbo.Tick AS RETURN 0;
GO
EXEC broker.MakeAsync N'dbo.Call', @OrderingParameter = N'@Key', @TransactionMode = N'BROKER';
EXEC broker.DeclareQueue N'Batched', N'dbo.Handle', @MaxQueueReaders = 2, @TransactionMode = N'BROKER';
EXEC broker.DeclareQueue N'Own', N'dbo.Handle', @TransactionMode = N'OWN';
EXEC broker.DeclareQueue N'Received';
EXEC broker.DeclareService N'A', N'Batched', N'DEFAULT';
EXEC broker.DeclareService N'B', N'Own', N'DEFAULT';
EXEC broker.DeclareService N'C', N'Received', N'DEFAULT';
EXEC broker.DeclareService N'Subscriber', N'Batched', N'DEFAULT';
EXEC broker.Subscribe N'Topic', N'Subscriber';
