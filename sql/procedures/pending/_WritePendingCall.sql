-- Inserts the message of a pending call together with its receipt.
CREATE OR ALTER PROCEDURE broker._WritePendingCall
    @SessionToken uniqueidentifier,
    @CallNumber   int,
    @SignatureId  uniqueidentifier,
    @Json         nvarchar(max),
    @CallId       bigint = NULL OUTPUT
AS
BEGIN
    SET XACT_ABORT ON;
    DECLARE @Identity decimal(38, 0) = @@IDENTITY, @QueueId int, @TimeToLiveSeconds int, @Arguments nvarchar(max) = broker._ReadJsonMember(@Json, N'Arguments'),
            @OrderingKey nvarchar(400) = broker._ReadJsonMember(@Json, N'OrderingKey'), @Context nvarchar(max) = broker._ReadJsonMember(@Json, N'Context');
    SELECT @QueueId = q.QueueId, @TimeToLiveSeconds = q.TimeToLiveSeconds
    FROM broker._Signatures AS s WITH (READCOMMITTED) JOIN broker._Queues AS q WITH (READCOMMITTED) ON q.QueueId = s.QueueId WHERE s.SignatureId = @SignatureId;
    BEGIN TRANSACTION;
    EXEC broker._InsertOneWayMessage @QueueId, @OrderingKey, @CallId OUTPUT, @Arguments, @TimeToLiveSeconds, NULL, @SignatureId, @CapturedContext = @Context;
    INSERT INTO broker._CallReceipts (SessionId, SessionToken, CallNumber, TransactionId, ExpiresAt)
    VALUES (@@SPID, @SessionToken, @CallNumber, broker._GetTransactionId(), DATEADD(day, 31, SYSUTCDATETIME()));
    COMMIT;
    IF @Identity IS NOT NULL AND @@IDENTITY IS NULL EXEC broker._RestoreIdentity @Identity;
END;
