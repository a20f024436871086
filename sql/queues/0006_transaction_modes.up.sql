-- ContextKeys becomes the keys that a send captures: the declared ones, and those that the handler is found to read.
ALTER TABLE broker._Queues ADD TransactionMode varchar(10) NOT NULL DEFAULT 'AUTO';
ALTER TABLE broker._Queues ADD DeclaredContextKeys nvarchar(4000) NULL;

-- The message whose procedure a reader has called in the OWN mode. It is committed before the call and cleared with its outcome.
ALTER TABLE broker._Readers ADD RunningMessageId bigint NULL;

-- What the text of a queue's procedure, and of all that it calls or fires, says about how to run it.
CREATE TABLE broker._HandlerAnalyses (
    QueueId                int NOT NULL CONSTRAINT PK_HandlerAnalyses PRIMARY KEY,
    HandlerVersion         nvarchar(100) NULL, -- The version that was analysed. NULL while the procedure does not fit its queue.
    RequiresOwnTransaction bit NOT NULL DEFAULT 1,
    Reason                 nvarchar(1000) NULL,
    ChangesSession         bit NOT NULL DEFAULT 1,
    CanReturnCode          bit NOT NULL DEFAULT 1,
    CanReturnPositiveCode  bit NOT NULL DEFAULT 0
);

-- The row that serializes a queue's claims. It is apart from the queue's settings so that senders never meet its lock.
-- It is rebuilt, because a column that it loses has a default with a generated name.
CREATE TABLE broker._PreviousQueueStates (
    QueueId int NOT NULL, ConsecutiveFailureCount int NOT NULL, PausedReason nvarchar(1000) NULL,
    Fault nvarchar(4000) NULL, FaultSince datetime2 NULL, FaultRetryAt datetime2 NULL
);
GO
INSERT INTO broker._PreviousQueueStates (QueueId, ConsecutiveFailureCount, PausedReason, Fault, FaultSince, FaultRetryAt)
SELECT QueueId, FailuresInARow, PausedReason, Fault, FaultSince, FaultRetryAt FROM broker._QueueStates WITH (TABLOCKX);
DROP TABLE broker._QueueStates;
GO
CREATE TABLE broker._QueueStates (
    QueueId                 int NOT NULL CONSTRAINT PK_QueueStates PRIMARY KEY,
    ConsecutiveFailureCount int NOT NULL DEFAULT 0,
    PauseKind               varchar(20) NULL, -- OPERATOR or BREAKER.
    PausedReason            nvarchar(1000) NULL,
    FaultKind               varchar(20) NULL, -- MISSING_PROCEDURE, CHANGED_PROCEDURE, MISSING_PERMISSION, DESTINATION_OUTAGE or RECEIVER_STALLED.
    Fault                   nvarchar(4000) NULL,
    FaultSince              datetime2 NULL,
    FaultRetryAt            datetime2 NULL,
    TracksMessagesUntil     datetime2 NULL -- Until then the runner notes each message before its call, for errors that skip CATCH.
);
GO
INSERT INTO broker._QueueStates (QueueId, ConsecutiveFailureCount, PauseKind, PausedReason, Fault, FaultSince, FaultRetryAt)
SELECT QueueId, ConsecutiveFailureCount,
       CASE WHEN LEFT(PausedReason, 18) = N'The breaker paused' THEN 'BREAKER' WHEN PausedReason IS NOT NULL THEN 'OPERATOR' END,
       PausedReason, Fault, FaultSince, FaultRetryAt
FROM broker._PreviousQueueStates;
DROP TABLE broker._PreviousQueueStates;

UPDATE broker._Queues SET DeclaredContextKeys = ContextKeys;
-- Async calls and schedules lose the former default timeout.
UPDATE broker._Queues SET HandlerTimeoutSeconds = 0
WHERE HandlerTimeoutSeconds = 600 AND (HandlerKind = 'CALL' OR QueueId IN (SELECT QueueId FROM broker._Schedules));

-- READPAST skips row locks only, so no lock may grow into a page or table lock.
IF @@VERSION NOT LIKE N'%Babelfish%' AND @@VERSION NOT LIKE N'%Tablebroker sandbox%'
    EXEC (N'ALTER TABLE broker._QueueStates SET (LOCK_ESCALATION = DISABLE);
            ALTER INDEX ALL ON broker._QueueStates SET (ALLOW_PAGE_LOCKS = OFF);');
