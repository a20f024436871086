-- Looks once for a group with messages, locks it and leases up to @Top of them from each of its dialogs.
CREATE OR ALTER PROCEDURE broker._LeaseReceivable
    @QueueId      int,
    @Top          int,
    @Handle       uniqueidentifier,
    @GroupId      uniqueidentifier,
    @DialogsOnly  bit,
    @LeaseId      bigint,
    @ClaimedCount int OUTPUT
AS
BEGIN
    -- Firing a timer locks its group, and one receive should hold no more groups than it must.
    DECLARE @TimerCount int = CASE WHEN @GroupId IS NULL THEN 1 ELSE 1000 END;
    EXEC broker._FireTimers @TimerCount, @QueueId, @GroupId;
    IF @GroupId IS NULL AND @Handle IS NULL
        EXEC broker._LeaseBestGroup @QueueId, @LeaseId, @Top, @DialogsOnly, @ClaimedCount OUTPUT;
    ELSE
        EXEC broker._LeaseGroup @QueueId, @LeaseId, @Top, @GroupId, @Handle, NULL, 1, @ClaimedCount OUTPUT;
END;
