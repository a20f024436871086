-- Reads what broker._SetPendingCall stored, or gives NULL.
CREATE OR ALTER FUNCTION broker._GetPendingCall (@CallNumber int)
RETURNS nvarchar(max)
AS
BEGIN
    DECLARE @Key nvarchar(128) = CONCAT(N'broker.PendingCall.', @CallNumber % 1000), @ChunkKey nvarchar(128), @ChunkIndex int = 0, @Entry nvarchar(max);
    WHILE @ChunkIndex < CAST(SESSION_CONTEXT(@Key) AS int)
    BEGIN
        SET @ChunkKey = CONCAT(@Key, N'.', @ChunkIndex);
        SET @Entry = CONCAT(@Entry, CAST(SESSION_CONTEXT(@ChunkKey) AS nvarchar(4000)));
        SET @ChunkIndex = @ChunkIndex + 1;
    END;
    RETURN @Entry;
END;
