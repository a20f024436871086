-- Signatures whose small calls a wrapper may insert by itself, because no setting of the queue applies to them.
-- The rule is kept here so that a wrapper deployed from an old copy cannot go round a newer one.
CREATE OR ALTER VIEW broker._PlainSignatures
AS
SELECT s.SignatureId, s.QueueId
FROM broker._Signatures AS s WITH (READCOMMITTED)
JOIN broker._Queues AS q WITH (READCOMMITTED) ON q.QueueId = s.QueueId
WHERE q.TimeToLiveSeconds = 0 AND q.ContextKeys IS NULL AND q.MaxMessageBytes NOT BETWEEN 1 AND 4000;
