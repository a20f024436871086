-- For an activator that is waiting for a reply on session @SessionId: @IsFinished is 1 if the server is doing no work for
-- that session, and 0 if it is, or if this login cannot tell.
CREATE OR ALTER PROCEDURE broker._CheckRequest
    @SessionId  int,
    @QueueId    int,
    @ReaderId   bigint, -- NULL unless the request is a reader's call of broker._Run_ or broker._Invoke_.
    @IsFinished bit OUTPUT
AS
BEGIN
    SET NOCOUNT ON;
    SET @IsFinished = 0;
    IF EXISTS (SELECT 1 FROM broker._OtherSessions)
        SET @IsFinished = CASE WHEN EXISTS (SELECT 1 FROM broker._OtherSessions WHERE SessionId = @SessionId AND IsWaitingForClient = 0) THEN 0 ELSE 1 END;
    ELSE IF @ReaderId IS NOT NULL
        EXEC broker._CheckRunner @QueueId, @ReaderId, @IsFinished OUTPUT;
END;
