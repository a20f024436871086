-- Waits for any other transaction that holds the name, and holds it until this one ends.
-- A deleted key stays locked, so this leaves no row behind, and it works where table hints are ignored.
CREATE OR ALTER PROCEDURE broker._Lock
    @QueueId int,
    @Name    nvarchar(402)
AS
BEGIN
    DECLARE @UsesSeeks int = (SELECT IsApplied FROM broker._SeekPlanSettings);
    INSERT INTO broker._Locks (QueueId, Name) VALUES (@QueueId, @Name);
    DELETE FROM broker._Locks WHERE QueueId = @QueueId AND Name = @Name;
END;
