-- Deletes this session's receipts below @FirstCallNumber, and those of earlier sessions that had its id.
-- Receipts that are about to expire are left to the activator, which then never waits for this transaction.
CREATE OR ALTER PROCEDURE broker._DeleteCallReceipts
    @SessionToken    uniqueidentifier,
    @FirstCallNumber int
AS
BEGIN
    DECLARE @UsesSeeks int = (SELECT IsApplied FROM broker._SeekPlanSettings), @SessionId int = @@SPID;
    DELETE r FROM broker._CallReceipts AS r WITH (READCOMMITTED, FORCESEEK)
    WHERE r.SessionId = @SessionId AND (r.SessionToken <> @SessionToken OR r.CallNumber < @FirstCallNumber) AND DATEDIFF(hour, SYSUTCDATETIME(), r.ExpiresAt) > 24;
END;
