-- Queues that are stopped, or have work that nobody takes. Only the messages at the front are read.
CREATE OR ALTER VIEW broker._QueueFindings
AS
SELECT CASE WHEN Finding IN ('NO_ACTIVATOR', 'QUEUE_HELD', 'BREAKER_OPEN') THEN 1 ELSE 0 END AS IsFault, Finding, QueueName AS Subject,
       CASE Finding WHEN 'QUEUE_OFF' THEN N'The queue is off, so nothing is read from it.'
                    WHEN 'ACTIVATION_OFF' THEN N'Messages are waiting, but activation is off or the queue may have no readers.'
                    WHEN 'NO_ACTIVATOR' THEN CONCAT(N'Messages are waiting, and no activator serves the queue.',
                        (SELECT N' ' + r.Problem FROM broker.Relays AS r WHERE r.QueueName = Judged.QueueName))
                    WHEN 'NO_READER' THEN N'Messages have waited for over five minutes, and nothing is reading the queue.'
                    WHEN 'QUEUE_PAUSED' THEN N'The queue is paused. ' + Reason
                    ELSE Reason END AS Problem,
       broker._FormatString(CASE Finding
           WHEN 'QUEUE_OFF' THEN N'EXEC broker.DeclareQueue @Name = {1}, @Status = 1;'
           WHEN 'ACTIVATION_OFF' THEN N'EXEC broker.DeclareQueue @Name = {1}, @Activation = 1, @MaxQueueReaders = {2};'
           WHEN 'NO_ACTIVATOR' THEN N'-- Start "activator run". It then appears here:{3}SELECT * FROM broker.Activators;'
           WHEN 'NO_READER' THEN N'-- Start the program that reads it, or give it a @Procedure with broker.DeclareQueue.{3}EXEC broker.PeekQueue @Queue = {1};'
           WHEN 'QUEUE_PAUSED' THEN N'EXEC broker.ResumeQueue @Queue = {1};'
           ELSE N'-- Correct the cause, then:{3}EXEC broker.ResumeQueue @Queue = {1};' END,
           broker._QuoteString(QueueName), COALESCE(NULLIF(MaxQueueReaders, 0), 1), NCHAR(10)) AS Fix
FROM (SELECT QueueName, Reason, MaxQueueReaders,
             CAST(CASE WHEN State = 'OFF' THEN 'QUEUE_OFF'
                       WHEN State = 'PAUSED' THEN CASE WHEN PauseKind = 'BREAKER' THEN 'BREAKER_OPEN' ELSE 'QUEUE_PAUSED' END
                       WHEN State <> 'OK' THEN 'QUEUE_HELD'
                       WHEN UnorderedSince IS NULL AND OrderedSince IS NULL THEN NULL
                       WHEN HandlerKind IS NOT NULL AND (IsActivationOn = 0 OR MaxQueueReaders = 0) THEN 'ACTIVATION_OFF'
                       WHEN HandlerKind IS NOT NULL AND IsServed = 0 THEN 'NO_ACTIVATOR'
                       WHEN Readers = 0 AND (UnorderedSince < DATEADD(minute, -5, SYSUTCDATETIME()) OR OrderedSince < DATEADD(minute, -5, SYSUTCDATETIME()))
                       THEN 'NO_READER' END AS varchar(30)) AS Finding
      FROM (SELECT s.QueueName, s.State, s.Reason, s.Readers, s.MaxQueueReaders, s.IsServed, q.HandlerKind, q.IsActivationOn,
                   (SELECT p.PauseKind FROM broker._QueueStates AS p WITH (NOLOCK) WHERE p.QueueId = q.QueueId) AS PauseKind,
                   (SELECT TOP (1) m.SentAt FROM broker._Messages AS m WITH (NOLOCK)
                    WHERE m.QueueId = q.QueueId AND m.StorageState = 0 AND m.PartitionKey = N'' ORDER BY m.Position) AS UnorderedSince,
                   -- A partition that is not ready can have a due watermark until a reader suspends it, so one watermark is not enough.
                   (SELECT MIN(h.DueAt)
                    FROM (SELECT (SELECT TOP (1) COALESCE(m.DueAt, m.SentAt) FROM broker._Messages AS m WITH (NOLOCK)
                                  WHERE m.QueueId = t.QueueId AND m.StorageState = 0 AND m.PartitionKey = t.PartitionKey ORDER BY m.Position) AS DueAt
                          FROM (SELECT TOP (1000) k.QueueId, k.PartitionKey FROM broker._PartitionWatermarks AS k WITH (NOLOCK)
                                WHERE k.QueueId = q.QueueId AND k.DueAt <= SYSUTCDATETIME() ORDER BY k.DueAt, k.Priority DESC, k.DispatchOrder) AS t) AS h
                    WHERE h.DueAt <= SYSUTCDATETIME()) AS OrderedSince
            FROM broker._Queues AS q WITH (NOLOCK)
            JOIN broker.QueueStatus AS s ON s.QueueId = q.QueueId) AS Fronts) AS Judged
WHERE Finding IS NOT NULL;
