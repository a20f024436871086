-- Two rows for each queue, which exist to be locked. Only the activator locks the CLAIM row, so it never waits there for a user.
-- A declaration, move or drop locks the DEFINITION row, and the activator skips the queue for as long as that lasts.
CREATE TABLE broker._QueueLocks (
    QueueId   int NOT NULL,
    LockKind  varchar(10) NOT NULL,
    SessionId int NULL, -- Here and below, the session that last locked the row.
    CONSTRAINT PK_QueueLocks PRIMARY KEY (QueueId, LockKind)
);

-- Calls of EndConversation that found the dialog locked or leased, and are completed later.
CREATE TABLE broker._PendingEnds (
    Handle      uniqueidentifier NOT NULL,
    Code        int NULL,
    Description nvarchar(max) NULL,
    WithCleanup bit NOT NULL,
    RequestedAt datetime2 NOT NULL
);
CREATE CLUSTERED INDEX IX_PendingEnds_Handle ON broker._PendingEnds (Handle);

-- A queue that was dropped (ServiceId 0), or a service that has left a queue. A send that was open at the time still commits to it.
CREATE TABLE broker._FormerTargets (
    QueueId       int NOT NULL,
    ServiceId     int NOT NULL,
    DroppedName   nvarchar(512) NULL, -- NULL if the service was moved.
    ActiveAt      datetime2 NOT NULL, -- The time of the change, or of the last late message.
    CheckedAt     datetime2 NULL,
    TransactionId bigint NULL, -- Of the first check. See broker._TransactionHorizon.
    CONSTRAINT PK_FormerTargets PRIMARY KEY (QueueId, ServiceId)
);

-- One row: where broker._SweepPartitions continues.
CREATE TABLE broker._SweepCursor (
    QueueId      int NOT NULL,
    PartitionKey nvarchar(402) COLLATE Latin1_General_BIN2 NOT NULL,
    SweptAt      datetime2 NOT NULL
);

ALTER TABLE broker._Readers ADD SessionId int NULL;
ALTER TABLE broker._Endpoints ADD SessionId int NULL;
ALTER TABLE broker._PartitionWatermarks ADD SessionId int NULL;
-- The endpoint that sent a refused message.
ALTER TABLE broker._Errored ADD SenderHandle uniqueidentifier NULL;
GO
INSERT INTO broker._SweepCursor (QueueId, PartitionKey, SweptAt) VALUES (0, N'', SYSUTCDATETIME());

-- The last release could leave a ready key or dialog suspended. Readers derive each due time again.
UPDATE broker._PartitionWatermarks SET DueAt = '19000101' WHERE DueAt > '19000101' AND LEFT(PartitionKey, 1) <> N'm';

-- It could also leave messages and endpoints behind a drop or a move. Housekeeping adopts them.
INSERT INTO broker._FormerTargets (QueueId, ServiceId, DroppedName, ActiveAt)
SELECT m.QueueId, 0, CONCAT(N'(dropped queue ', m.QueueId, N')'), SYSUTCDATETIME()
FROM (SELECT DISTINCT QueueId FROM broker._Messages WHERE StorageState <= 1 AND QueueId <> 0) AS m
WHERE NOT EXISTS (SELECT 1 FROM broker._Queues AS q WHERE q.QueueId = m.QueueId);

INSERT INTO broker._FormerTargets (QueueId, ServiceId, DroppedName, ActiveAt)
SELECT m.QueueId, m.ServiceId, CASE WHEN s.ServiceId IS NULL THEN CONCAT(N'(dropped service ', m.ServiceId, N')') END, SYSUTCDATETIME()
FROM (SELECT DISTINCT QueueId, ServiceId FROM broker._Messages WHERE StorageState = 0 AND ServiceId IS NOT NULL) AS m
LEFT JOIN broker._Services AS s ON s.ServiceId = m.ServiceId
WHERE s.ServiceId IS NULL OR s.QueueId <> m.QueueId;

INSERT INTO broker._FormerTargets (QueueId, ServiceId, DroppedName, ActiveAt)
SELECT 0, e.ServiceId, CONCAT(N'(dropped service ', e.ServiceId, N')'), SYSUTCDATETIME()
FROM (SELECT DISTINCT ServiceId FROM broker._Endpoints) AS e
WHERE NOT EXISTS (SELECT 1 FROM broker._Services AS s WHERE s.ServiceId = e.ServiceId)
  AND NOT EXISTS (SELECT 1 FROM broker._FormerTargets AS f WHERE f.ServiceId = e.ServiceId);

INSERT INTO broker._Errored (MessageId, QueueId, Position, IsRefused, ErrorNumber, ErrorMessage, ErroredAt, Service, FarService, ConversationId, GroupId, IsInitiator)
SELECT m.MessageId, m.QueueId, 0, 1, 51107, N'The message did not reach its service, and the service that sent it was dropped.', SYSUTCDATETIME(),
       e.FarService, N'(dropped service)', COALESCE(e.ConversationId, NEWID()), NEWID(), 0
FROM broker._Messages AS m
LEFT JOIN broker._Endpoints AS e ON e.FarHandle = m.Handle
WHERE m.StorageState = 1 AND NOT EXISTS (SELECT 1 FROM broker._Errored AS x WHERE x.MessageId = m.MessageId);

UPDATE x SET SenderHandle = e.Handle
FROM broker._Errored AS x
JOIN broker._Endpoints AS e ON e.ConversationId = x.ConversationId AND e.IsInitiator <> x.IsInitiator
WHERE x.IsRefused = 1;

INSERT INTO broker._QueueLocks (QueueId, LockKind)
SELECT q.QueueId, k.LockKind
FROM (SELECT QueueId FROM broker._Queues UNION SELECT QueueId FROM broker._FormerTargets) AS q
CROSS JOIN (VALUES ('CLAIM'), ('DEFINITION')) AS k (LockKind);

-- READPAST skips row locks only, so no lock may grow into a page or table lock.
IF @@VERSION NOT LIKE N'%Babelfish%' AND @@VERSION NOT LIKE N'%Tablebroker sandbox%'
    EXEC (N'ALTER TABLE broker._QueueLocks SET (LOCK_ESCALATION = DISABLE); ALTER INDEX ALL ON broker._QueueLocks SET (ALLOW_PAGE_LOCKS = OFF);
            ALTER TABLE broker._PendingEnds SET (LOCK_ESCALATION = DISABLE); ALTER INDEX ALL ON broker._PendingEnds SET (ALLOW_PAGE_LOCKS = OFF);
            ALTER TABLE broker._FormerTargets SET (LOCK_ESCALATION = DISABLE); ALTER INDEX ALL ON broker._FormerTargets SET (ALLOW_PAGE_LOCKS = OFF);');
