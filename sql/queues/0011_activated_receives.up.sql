-- When the activator last had work for a queue and no reader to spare. Its procedures that receive for themselves then return.
ALTER TABLE broker._Activators ADD YieldRequestedAt datetime2 NULL;

-- A copy of each message that an activated procedure took in its last transaction, with what a retry needs of its endpoint.
-- It is kept until the procedure receives again or returns, so that a failure after the commit can still be given its message.
CREATE TABLE broker._ReceivedMessages (
    ReaderId        bigint NOT NULL,
    MessageId       bigint NOT NULL,
    IsAutocommitted bit NOT NULL, -- The receive was outside a transaction, so its commit says nothing of the work.
    QueueId         int NOT NULL,
    PartitionKey    nvarchar(402) COLLATE Latin1_General_BIN2 NOT NULL,
    Position        bigint NOT NULL,
    MessageTypeId   int NOT NULL,
    Attempts        int NOT NULL,
    SentAt          datetime2 NOT NULL,
    SenderLogin     nvarchar(256) NULL,
    ServiceId       int NULL,
    ContractId      int NULL,
    Handle          uniqueidentifier NULL,
    SequenceNumber  bigint NULL,
    RelayId         uniqueidentifier NOT NULL,
    FarService      nvarchar(512) COLLATE Latin1_General_BIN2 NULL,
    ConversationId  uniqueidentifier NULL,
    GroupId         uniqueidentifier NULL,
    IsInitiator     bit NULL,
    TraceParent     varchar(200) NULL,
    Context         nvarchar(max) NULL,
    Body            nvarchar(max) NULL,
    BinaryBody      varbinary(max) NULL,
    CONSTRAINT PK_ReceivedMessages PRIMARY KEY (ReaderId, MessageId)
);
GO
-- Ported queues, which have a view of their name, lose the former default timeout.
UPDATE broker._Queues SET HandlerTimeoutSeconds = 0
WHERE HandlerTimeoutSeconds = 600 AND COALESCE(HandlerKind, 'RECEIVER') = 'RECEIVER'
  AND COALESCE(OBJECT_ID(N'dbo.' + QUOTENAME(Name), N'V'), OBJECT_ID(Name, N'V')) IS NOT NULL;

-- Readers keep their rows locked for long, so no lock may grow into a page or table lock.
IF @@VERSION NOT LIKE N'%Babelfish%' AND @@VERSION NOT LIKE N'%Tablebroker sandbox%'
    EXEC (N'ALTER TABLE broker._ReceivedMessages SET (LOCK_ESCALATION = DISABLE);
            ALTER INDEX ALL ON broker._ReceivedMessages SET (ALLOW_PAGE_LOCKS = OFF);');
