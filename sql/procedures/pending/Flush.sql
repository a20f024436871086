-- Writes this connection's pending calls whose transaction rolled back, and forgets those that are committed. Safe to repeat, anywhere:
-- inside a transaction, what it writes stays pending, and in a doomed one it does nothing.
CREATE OR ALTER PROCEDURE broker.Flush
AS
BEGIN
    SET NOCOUNT ON;
    SET IMPLICIT_TRANSACTIONS OFF;
    IF SESSION_CONTEXT(N'broker.PendingCalls') IS NULL OR XACT_STATE() = -1 RETURN;
    SET ROWCOUNT 0;
    DECLARE @UsesSeeks int = (SELECT IsApplied FROM broker._SeekPlanSettings), @SessionId int = @@SPID,
            @SessionToken uniqueidentifier = CAST(SESSION_CONTEXT(N'broker.PendingToken') AS uniqueidentifier),
            @CallNumber int = CAST(SESSION_CONTEXT(N'broker.PendingFirst') AS int), @LastCallNumber int = CAST(SESSION_CONTEXT(N'broker.PendingLast') AS int),
            @OpenTransactionId bigint, @ReceiptTransactionId bigint, @FirstCallNumber int, @TotalLength int,
            @Entry nvarchar(max), @Json nvarchar(max), @SignatureId uniqueidentifier;
    IF @@TRANCOUNT > 0 SET @OpenTransactionId = broker._GetTransactionId();

    WHILE @CallNumber <= @LastCallNumber
    BEGIN
        SET @Entry = broker._GetPendingCall(@CallNumber);
        SET @ReceiptTransactionId = (SELECT TransactionId FROM broker._CallReceipts WITH (READCOMMITTED)
                                     WHERE SessionId = @SessionId AND SessionToken = @SessionToken AND CallNumber = @CallNumber);
        IF @Entry IS NOT NULL AND @ReceiptTransactionId IS NULL
        BEGIN
            SELECT @SignatureId = TRY_CAST(LEFT(@Entry, 36) AS uniqueidentifier), @Json = SUBSTRING(@Entry, 73, 1000000);
            IF LEFT(@Entry, 72) = broker._SignPendingCall(@SignatureId, @Json)
            BEGIN
                EXEC broker._WritePendingCall @SessionToken, @CallNumber, @SignatureId, @Json;
                SET @ReceiptTransactionId = @OpenTransactionId;
            END
            ELSE
                PRINT N'A pending call was discarded: its queue was dropped, or the session context that held it was changed.';
        END;

        IF @Entry IS NOT NULL AND @ReceiptTransactionId = @OpenTransactionId
            SELECT @FirstCallNumber = COALESCE(@FirstCallNumber, @CallNumber), @TotalLength = COALESCE(@TotalLength, 0) + LEN(@Entry COLLATE Latin1_General_BIN2);
        ELSE
            EXEC broker._SetPendingCall @CallNumber, NULL;
        SET @CallNumber = @CallNumber + 1;
    END;

    SET @FirstCallNumber = COALESCE(@FirstCallNumber, @CallNumber);
    EXEC sp_set_session_context N'broker.PendingFirst', @FirstCallNumber;
    EXEC sp_set_session_context N'broker.PendingCalls', @TotalLength;
    EXEC broker._DeleteCallReceipts @SessionToken, @FirstCallNumber;
END;
