-- Gives the stored objects standard names. No value changes.
-- StorageState: 0 queued, 1 errored, 2 waiting for its service, 3 received and retained, 4 sent and retained, 5 history.
EXEC sp_rename N'broker._Messages.Place', N'StorageState', 'COLUMN';
EXEC sp_rename N'broker._Messages.Lane', N'PartitionKey', 'COLUMN';
EXEC sp_rename N'broker._Errored.HeldLane', N'BlockedPartitionKey', 'COLUMN';
EXEC sp_rename N'broker._Endpoints.IsFarGone', N'IsFarEndpointDeleted', 'COLUMN';
EXEC sp_rename N'broker._Leases.Lane', N'PartitionKey', 'COLUMN';
EXEC sp_rename N'broker._Leases.Turn', N'DispatchOrder', 'COLUMN';
EXEC sp_rename N'broker._Readers.Batch', N'FencingToken', 'COLUMN';
EXEC sp_rename N'broker._Activators.LapsesAt', N'LeaseExpiresAt', 'COLUMN';
EXEC sp_rename N'broker._Parameters.Obstacle', N'UnsupportedReason', 'COLUMN';
EXEC sp_rename N'broker._Queues.OffSince', N'DisabledAt', 'COLUMN';
EXEC sp_rename N'broker._Schedules.SettledUntil', N'EvaluatedThrough', 'COLUMN';

-- These two tables are copied, because Babelfish cannot find the indexes of a renamed table.

-- A watermark says that a partition's messages up to LastPosition are committed. Each send adds one, and the reader that
-- leases the partition merges them, so a deep or blocked partition costs later claims a single row.
CREATE TABLE broker._PartitionWatermarks (
    QueueId       int NOT NULL,
    PartitionKey  nvarchar(402) COLLATE Latin1_General_BIN2 NOT NULL,
    LastPosition  bigint NOT NULL,
    DispatchOrder bigint NOT NULL, -- On the scale of positions.
    Priority      int NOT NULL,
    DueAt         datetime2 NOT NULL DEFAULT '19000101',
    Handle        uniqueidentifier NULL
);
-- Not unique: a second equal watermark is harmless, and its insert must neither fail nor wait.
CREATE CLUSTERED INDEX IX_PartitionWatermarks_Partition ON broker._PartitionWatermarks (QueueId, PartitionKey, LastPosition, DispatchOrder);
CREATE INDEX IX_PartitionWatermarks_Dispatch ON broker._PartitionWatermarks (QueueId, DueAt, Priority DESC, DispatchOrder) INCLUDE (Handle);

-- The queues that an activator was told to serve, or has a Go handler for.
CREATE TABLE broker._ActivatorQueues (
    ActivatorId  bigint NOT NULL,
    QueueName    nvarchar(512) NOT NULL,
    HasGoHandler bit NOT NULL
);
CREATE INDEX IX_ActivatorQueues_Queue ON broker._ActivatorQueues (QueueName);
GO
-- The renames above hold a schema lock on broker._Messages, so no send can add a row after the copy.
INSERT INTO broker._PartitionWatermarks (QueueId, PartitionKey, LastPosition, DispatchOrder, Priority, DueAt, Handle)
SELECT QueueId, Lane, LastPosition, Turn, Priority, DueAt, Handle FROM broker._Tickets;
INSERT INTO broker._ActivatorQueues (ActivatorId, QueueName, HasGoHandler) SELECT ActivatorId, QueueName, HasGoHandler FROM broker._Attachments;
DROP TABLE broker._Tickets;
DROP TABLE broker._Attachments;
GO
-- READPAST skips row locks only, so no lock may grow into a page or table lock.
IF @@VERSION NOT LIKE N'%Babelfish%' AND @@VERSION NOT LIKE N'%Tablebroker sandbox%'
    EXEC (N'ALTER TABLE broker._PartitionWatermarks SET (LOCK_ESCALATION = DISABLE);
            ALTER INDEX ALL ON broker._PartitionWatermarks SET (ALLOW_PAGE_LOCKS = OFF);');
