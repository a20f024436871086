-- Sets HasCallEnded for a reader whose call in the OWN mode has returned, though its outcome is not yet recorded.
CREATE OR ALTER PROCEDURE broker._DetectEndedCall
    @QueueId  int,
    @ReaderId bigint
AS
BEGIN
    DECLARE @FencingToken bigint, @CallMarkerId int, @HasEnded bit;
    SELECT @FencingToken = FencingToken, @CallMarkerId = CallMarkerId FROM broker._Readers WITH (NOLOCK)
    WHERE QueueId = @QueueId AND ReaderId = @ReaderId AND RunningMessageId IS NOT NULL AND HasCallEnded = 0;
    IF @FencingToken IS NULL RETURN;
    EXEC broker._CheckCallMarker @ReaderId, @CallMarkerId, @HasEnded OUTPUT;
    IF @HasEnded = 1
        UPDATE broker._Readers SET HasCallEnded = 1 WHERE QueueId = @QueueId AND ReaderId = @ReaderId AND FencingToken = @FencingToken;
END;
