-- Stops the activator from taking new work from a queue. Sends go on, and running handlers finish.
CREATE OR ALTER PROCEDURE broker.PauseQueue
    @Queue  nvarchar(max),
    @Reason nvarchar(max) = NULL
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @QueueId int;
    EXEC broker._FindQueue @Queue, @QueueId OUTPUT;
    IF LEN(@Reason) > 500 THROW 51001, N'@Reason may have at most 500 characters.', 1;
    UPDATE broker._QueueStates
    SET PauseKind = 'OPERATOR', PausedReason = COALESCE(NULLIF(@Reason, N''), CONCAT(N'Paused by ', SUSER_SNAME(), N'.')) WHERE QueueId = @QueueId;
END;
