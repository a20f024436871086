CREATE TABLE dbo.AccountAudit (
    AuditId    bigint IDENTITY PRIMARY KEY,
    AccountId  int NOT NULL,
    OldBalance decimal(12, 2) NULL,
    NewBalance decimal(12, 2) NULL,
    ChangedBy  nvarchar(256) NULL,
    ChangedAt  datetime2 NOT NULL
);
GO
-- The handler runs under the activator's login, so who and when come with the message.
CREATE PROCEDURE dbo.usp_WriteAudit
    @Changes broker.MessageBatch READONLY
AS
    INSERT INTO dbo.AccountAudit (AccountId, OldBalance, NewBalance, ChangedBy, ChangedAt)
    SELECT CAST(JSON_VALUE(Body, '$.id') AS int), CAST(JSON_VALUE(Body, '$.old') AS decimal(12, 2)),
           CAST(JSON_VALUE(Body, '$.new') AS decimal(12, 2)), SenderLogin, SentAt
    FROM @Changes
    ORDER BY Ordinal;
GO
EXEC broker.DeclareQueue @Name = N'AuditQueue', @Procedure = N'dbo.usp_WriteAudit', @MaxQueueReaders = 2;
EXEC broker.DeclareService @Name = N'Audit', @Queue = N'AuditQueue', @Contracts = N'DEFAULT';
GO
-- One message for each changed row. The key keeps an account's changes in order.
CREATE TRIGGER dbo.Accounts_Audit ON dbo.Accounts AFTER INSERT, UPDATE, DELETE
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @Changes broker.MessageList;
    DECLARE @Chunk broker.MessageList;
    INSERT INTO @Changes (Ordinal, OrderingKey, Body)
    SELECT ROW_NUMBER() OVER (ORDER BY c.AccountId), CAST(c.AccountId AS nvarchar(20)),
           (SELECT c.AccountId AS [id], c.OldBalance AS [old], c.NewBalance AS [new] FOR JSON PATH, WITHOUT_ARRAY_WRAPPER)
    FROM (SELECT COALESCE(i.AccountId, d.AccountId) AS AccountId, d.Balance AS OldBalance, i.Balance AS NewBalance
          FROM inserted AS i
          FULL JOIN deleted AS d ON d.AccountId = i.AccountId) AS c;
    DECLARE @RowCount int = @@ROWCOUNT, @SentCount int = 0, @ChunkSize int = 10000;

    -- One call of EnqueueMany takes at most 100,000 rows, and a statement can change more.
    WHILE @SentCount < @RowCount
    BEGIN
        DELETE FROM @Chunk;
        INSERT INTO @Chunk (Ordinal, OrderingKey, Body)
        SELECT Ordinal, OrderingKey, Body FROM @Changes WHERE Ordinal > @SentCount AND Ordinal <= @SentCount + @ChunkSize;
        EXEC broker.EnqueueMany @ToService = N'Audit', @Messages = @Chunk;
        SET @SentCount = @SentCount + @ChunkSize;
    END;
END;
