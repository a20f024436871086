-- The 72 characters that precede a pending call's JSON: its signature id, and a hash under its queue's secret key.
-- Without the hash, a user could write a call of any async procedure into session context and flush it. NULL if the queue is gone.
CREATE OR ALTER FUNCTION broker._SignPendingCall (@SignatureId uniqueidentifier, @Json nvarchar(max))
RETURNS nvarchar(72)
AS
BEGIN
    RETURN (SELECT CAST(s.SignatureId AS nvarchar(36))
                   + CAST(broker._HashText(CONCAT(CAST(q.PendingCallKey AS nvarchar(36)), CAST(s.SignatureId AS nvarchar(36)), @Json)) AS nvarchar(36))
            FROM broker._Signatures AS s WITH (READCOMMITTED) JOIN broker._Queues AS q WITH (READCOMMITTED) ON q.QueueId = s.QueueId
            WHERE s.SignatureId = @SignatureId AND q.PendingCallKey IS NOT NULL);
END;
