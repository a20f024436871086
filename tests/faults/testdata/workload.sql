-- One row for each handler call that committed. Nothing here is unique, so that a repeat shows.
CREATE TABLE dbo.Ledger (Serial int NOT NULL, Entered bigint NULL, Step bigint NOT NULL, StartedAt datetime2 NOT NULL);
CREATE INDEX IX_Ledger ON dbo.Ledger (Serial);
CREATE SEQUENCE dbo.Steps AS bigint START WITH 1 CACHE 1;
CREATE TABLE dbo.SentBatches (FirstSerial int NOT NULL PRIMARY KEY);
CREATE TABLE dbo.Counters (Side int NOT NULL PRIMARY KEY, Uses int NOT NULL);
CREATE TABLE dbo.ReleasedSerials (Serial int NOT NULL PRIMARY KEY);
CREATE TABLE dbo.Numbers (Number int NOT NULL PRIMARY KEY);
GO
INSERT INTO dbo.Counters VALUES (0, 0), (1, 0);
INSERT INTO dbo.Numbers VALUES (0);
DECLARE @Count int = 1;
WHILE @Count < 1024
BEGIN
    INSERT INTO dbo.Numbers SELECT Number + @Count FROM dbo.Numbers;
    SET @Count = @Count * 2;
END;
GO
-- The ledger is written first, so a bad message's row is there to be wrongly committed.
CREATE PROCEDURE dbo.Misbehave @Serial int, @Fault nvarchar(30), @Attempt int AS
BEGIN
    DECLARE @Entered bigint, @StartedAt datetime2 = SYSUTCDATETIME(), @Number int = CASE WHEN @Fault = N'lock left first' THEN 0 ELSE 1 END;
    SET @Entered = NEXT VALUE FOR dbo.Steps;
    IF @Fault = N'sleep briefly' EXEC broker._Sleep 30;
    IF @Fault = N'sleep' EXEC broker._Sleep 300;
    IF @Fault = N'sleep past the lease' EXEC broker._Sleep 3500;
    INSERT INTO dbo.Ledger (Serial, Entered, Step, StartedAt) VALUES (@Serial, @Entered, NEXT VALUE FOR dbo.Steps, @StartedAt);

    IF @Fault = N'throw' OR (@Fault = N'throw once' AND @Attempt = 1) THROW 50001, N'As planned.', 1;
    IF @Fault = N'fail until released'
        IF NOT EXISTS (SELECT 1 FROM dbo.ReleasedSerials WHERE Serial = @Serial) THROW 51199, N'As planned, with no retry.', 1;
    IF @Fault IN (N'rollback', N'replace') ROLLBACK;
    IF @Fault IN (N'leave open', N'replace') BEGIN TRANSACTION;
    IF @Fault = N'replace' BEGIN TRANSACTION;
    IF @Fault IN (N'commit', N'commit all') COMMIT;
    IF @Fault = N'commit all' COMMIT;
    IF @Fault = N'hang' EXEC broker._Sleep 3600000;
    IF @Fault = N'select'
    BEGIN
        SELECT Number FROM dbo.Numbers;
        SELECT @Fault AS Fault;
    END;
    IF @Fault IN (N'lock left first', N'lock right first')
    BEGIN
        UPDATE dbo.Counters SET Uses = Uses + 1 WHERE Side = @Number;
        EXEC broker._Sleep 200;
        UPDATE dbo.Counters SET Uses = Uses + 1 WHERE Side = 1 - @Number;
    END;
    IF @Fault = N'doom with abort on' SET XACT_ABORT ON;
    BEGIN TRY
        IF @Fault = N'doom with abort on' SET @Number = 1 / (@Number - 1);
        IF @Fault = N'doom with abort off' SET @Number = CAST(@Fault AS int);
    END TRY
    BEGIN CATCH
        RETURN;
    END CATCH;
END;
GO
-- A body is a serial number in nine characters, and then perhaps a handler fault.
CREATE PROCEDURE dbo.Handle @Body nvarchar(max), @Attempt int AS
BEGIN
    IF LEN(@Body) <= 9
        INSERT INTO dbo.Ledger (Serial, Step, StartedAt) VALUES (CAST(@Body AS int), NEXT VALUE FOR dbo.Steps, SYSUTCDATETIME());
    ELSE
    BEGIN
        DECLARE @Serial int = CAST(LEFT(@Body, 9) AS int), @Fault nvarchar(30) = SUBSTRING(@Body, 10, 30);
        EXEC dbo.Misbehave @Serial, @Fault, @Attempt;
    END;
END;
GO
-- It carries half of the traffic, so a plain call skips the nested EXEC.
CREATE PROCEDURE dbo.BrokerCall @Body nvarchar(50) AS
    IF LEN(@Body) <= 9
        INSERT INTO dbo.Ledger (Serial, Step, StartedAt) VALUES (CAST(@Body AS int), NEXT VALUE FOR dbo.Steps, SYSUTCDATETIME());
    ELSE
        EXEC dbo.Handle @Body, 1;
GO
CREATE PROCEDURE dbo.OwnCall @Body nvarchar(50), @Key int AS EXEC dbo.Handle @Body, 1;
GO
-- A native receive loop. The suite runs this file through the translator.
CREATE PROCEDURE dbo.ReceiveLoop AS
BEGIN
    DECLARE @Dialog uniqueidentifier, @Type sysname, @Body nvarchar(max);
    WHILE 1 = 1
    BEGIN
        BEGIN TRANSACTION;
        WAITFOR (RECEIVE TOP (1) @Dialog = conversation_handle, @Type = message_type_name, @Body = CAST(message_body AS nvarchar(max)) FROM ported);
        IF @Type = N'DEFAULT' EXEC dbo.Handle @Body, 1;
        ELSE END CONVERSATION @Dialog;
        COMMIT;
    END;
END;
GO
CREATE QUEUE ported WITH ACTIVATION (PROCEDURE_NAME = dbo.ReceiveLoop);
CREATE SERVICE ported ON QUEUE ported ([DEFAULT]);
EXEC broker.DeclareQueue N'ported', @OnError = N'SKIP';

-- In a queue with no retry, one attempt that is wrongly counted errors a good message.
EXEC broker.DeclareQueue N'keyed', N'dbo.Handle', @TransactionMode = N'BROKER', @OnError = N'SKIP';
EXEC broker.DeclareQueue N'unordered', N'dbo.Handle', @TransactionMode = N'BROKER';
EXEC broker.DeclareQueue N'dialogs', N'dbo.Handle', @TransactionMode = N'BROKER', @OnError = N'SKIP', @ImmediateRetries = 1;
EXEC broker.DeclareQueue N'retrying', N'dbo.Handle', @TransactionMode = N'BROKER', @OnError = N'HOLD', @RetryCycles = 1, @RetryDelaySeconds = 1;
EXEC broker.DeclareQueue N'slow', N'dbo.Handle', @TransactionMode = N'BROKER';
EXEC broker.DeclareQueue N'timed', N'dbo.Handle', @TransactionMode = N'BROKER', @HandlerTimeoutSeconds = 1;
EXEC broker.DeclareQueue N'go';
EXEC broker.MakeAsync N'dbo.BrokerCall', @TransactionMode = N'BROKER';
EXEC broker.MakeAsync N'dbo.OwnCall', @TransactionMode = N'OWN', @OrderingParameter = N'@Key', @OnError = N'SKIP';
EXEC broker.DeclareService N'keyed', N'keyed', N'DEFAULT';
EXEC broker.DeclareService N'unordered', N'unordered', N'DEFAULT';
EXEC broker.DeclareService N'dialogs', N'dialogs', N'DEFAULT';
EXEC broker.DeclareService N'retrying', N'retrying', N'DEFAULT';
EXEC broker.DeclareService N'slow', N'slow', N'DEFAULT';
EXEC broker.DeclareService N'timed', N'timed', N'DEFAULT';
EXEC broker.DeclareService N'go', N'go', N'DEFAULT';
GO
-- Sends a run of serial numbers, with the handler fault in its middle. It is safe to repeat after a lost reply.
CREATE PROCEDURE dbo.SendBatch @Queue nvarchar(30), @First int, @Count int, @FirstKey int, @Keys int, @Fault nvarchar(30), @DelaySeconds int AS
BEGIN
    SET NOCOUNT, XACT_ABORT ON;
    IF EXISTS (SELECT 1 FROM dbo.SentBatches WHERE FirstSerial = @First) RETURN;
    DECLARE @Dialog uniqueidentifier, @Body nvarchar(50), @Key nvarchar(10), @Index int = 0, @FaultIndex int = @Count / 2,
            @FaultBody nvarchar(50) = CONCAT(LEFT(CONCAT(@First + @Count / 2, N'         '), 9), @Fault);

    BEGIN TRANSACTION;
    INSERT INTO dbo.SentBatches VALUES (@First);
    IF @Queue IN (N'dialogs', N'ported') EXEC broker.BeginDialog @Queue, @Queue, N'DEFAULT', @Dialog OUTPUT;
    IF @Dialog IS NULL AND @Queue NOT IN (N'dbo.BrokerCall', N'dbo.OwnCall') AND @DelaySeconds = 0
    BEGIN
        DECLARE @Messages broker.MessageList;
        INSERT INTO @Messages (Ordinal, Body, OrderingKey)
        SELECT Number, CASE WHEN Number = @FaultIndex THEN @FaultBody ELSE CAST(@First + Number AS nvarchar(9)) END,
               CAST(@FirstKey + Number % NULLIF(@Keys, 0) AS nvarchar(10))
        FROM dbo.Numbers WHERE Number < @Count;
        EXEC broker.EnqueueMany @Queue, @Messages;
        SET @Index = @Count;
    END;
    WHILE @Index < @Count
    BEGIN
        SET @Body = CASE WHEN @Index = @FaultIndex THEN @FaultBody ELSE CAST(@First + @Index AS nvarchar(9)) END;
        IF @Queue = N'dbo.BrokerCall'
            EXEC dbo.BrokerCallAsync @Body;
        ELSE
        BEGIN
            SET @Key = CAST(@FirstKey + @Index % NULLIF(@Keys, 0) AS nvarchar(10));
            IF @Queue = N'dbo.OwnCall' EXEC dbo.OwnCallAsync @Body, @Key;
            ELSE IF @Dialog IS NOT NULL EXEC broker.Send @Dialog, @Body = @Body;
            ELSE EXEC broker.Enqueue @Queue, @Body, @OrderingKey = @Key, @DelaySeconds = @DelaySeconds;
        END;
        SET @Index = @Index + 1;
    END;
    IF @Dialog IS NOT NULL EXEC broker.EndConversation @Dialog;
    COMMIT;
END;
GO
-- Lets a message that holds its key succeed. It is safe to repeat.
CREATE PROCEDURE dbo.ReleaseKey @Serial int AS
BEGIN
    IF NOT EXISTS (SELECT 1 FROM dbo.ReleasedSerials WHERE Serial = @Serial) INSERT INTO dbo.ReleasedSerials VALUES (@Serial);
    DECLARE @MessageId bigint = (SELECT MessageId FROM broker.ErroredMessages WHERE QueueName = N'retrying' AND Body LIKE CONCAT(@Serial, N' %'));
    IF @MessageId IS NOT NULL EXEC broker.RetryErrored @MessageId = @MessageId;
END;
