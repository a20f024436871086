-- Stores pending call @CallNumber in session context, or removes it if @Entry is NULL. A value there holds 8,000 bytes, so the text is
-- split into chunks. Their count is written last and removed first, so a cancelled request leaves the call whole or absent.
CREATE OR ALTER PROCEDURE broker._SetPendingCall
    @CallNumber int,
    @Entry      nvarchar(max)
AS
BEGIN
    DECLARE @Key nvarchar(128) = CONCAT(N'broker.PendingCall.', @CallNumber % 1000), @ChunkLength int = 1900, @ChunkIndex int = 0,
            @ChunkKey nvarchar(128), @Chunk nvarchar(4000);
    DECLARE @ChunkCount int = COALESCE((LEN(@Entry COLLATE Latin1_General_BIN2) + @ChunkLength - 1) / @ChunkLength, CAST(SESSION_CONTEXT(@Key) AS int));
    IF @Entry IS NULL EXEC sp_set_session_context @Key, @Chunk;
    WHILE @ChunkIndex < @ChunkCount
    BEGIN
        SELECT @ChunkKey = CONCAT(@Key, N'.', @ChunkIndex), @Chunk = SUBSTRING(@Entry COLLATE Latin1_General_BIN2, @ChunkIndex * @ChunkLength + 1, @ChunkLength);
        EXEC sp_set_session_context @ChunkKey, @Chunk;
        SET @ChunkIndex = @ChunkIndex + 1;
    END;
    IF @Entry IS NOT NULL EXEC sp_set_session_context @Key, @ChunkCount;
END;
