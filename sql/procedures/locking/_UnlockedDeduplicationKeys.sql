-- The rows of broker._DeduplicationKeys that no other transaction has locked.
CREATE OR ALTER VIEW broker._UnlockedDeduplicationKeys
AS
SELECT QueueId, DeduplicationKey, ExpiresAt
FROM broker._DeduplicationKeys WITH (READPAST, READCOMMITTEDLOCK);
