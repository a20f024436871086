-- Deletes expired receipts, which connections that closed have left.
CREATE OR ALTER PROCEDURE broker._PurgeCallReceipts
AS
BEGIN
    DECLARE @Now datetime2 = SYSUTCDATETIME();
    DELETE r
    FROM (SELECT TOP (1000) SessionId, SessionToken, CallNumber FROM broker._CallReceipts WITH (NOLOCK) WHERE ExpiresAt <= @Now ORDER BY ExpiresAt) AS Expired
    JOIN broker._CallReceipts AS r WITH (FORCESEEK, READPAST, READCOMMITTEDLOCK)
        ON r.SessionId = Expired.SessionId AND r.SessionToken = Expired.SessionToken AND r.CallNumber = Expired.CallNumber;
END;
