-- Records a key, or says that it was seen within the queue's window. The lock makes two senders of one key
-- take turns, so neither meets a duplicate key error, which would doom a trigger's transaction.
CREATE OR ALTER PROCEDURE broker._Deduplicate
    @QueueId  int,
    @Receiver nvarchar(36), -- Services that share a queue do not share keys.
    @Key      nvarchar(400),
    @IsRepeat bit OUTPUT
AS
BEGIN
    DECLARE @UsesSeeks int = (SELECT IsApplied FROM broker._SeekPlanSettings);
    -- The closing dot makes trailing spaces count.
    DECLARE @Name nvarchar(402) = CONCAT(N'd', @Receiver, N' ', @Key, N'.'), @Now datetime2, @SeenUntil datetime2;
    EXEC broker._Lock @QueueId, @Name;
    SET @Now = SYSUTCDATETIME();
    SELECT @SeenUntil = ExpiresAt FROM broker._DeduplicationKeys WITH (READCOMMITTED) WHERE QueueId = @QueueId AND DeduplicationKey = @Name;
    SET @IsRepeat = CASE WHEN @SeenUntil > @Now THEN 1 ELSE 0 END;
    IF @IsRepeat = 1 RETURN;

    DECLARE @HasFixedSnapshot bit = (SELECT HasFixedSnapshot FROM broker._Isolation);
    IF @SeenUntil IS NOT NULL
    BEGIN
        IF @HasFixedSnapshot = 1 EXEC broker._RequireCurrentRows @QueueId = @QueueId, @DeduplicationKey = @Name;
        DELETE FROM broker._DeduplicationKeys WITH (READCOMMITTED) WHERE QueueId = @QueueId AND DeduplicationKey = @Name;
    END;
    -- A key that was committed after a fixed snapshot began shows only as a duplicate key error.
    IF @HasFixedSnapshot = 1 SET XACT_ABORT OFF;
    BEGIN TRY
        INSERT INTO broker._DeduplicationKeys (QueueId, DeduplicationKey, ExpiresAt)
        VALUES (@QueueId, @Name,
            DATEADD(second, COALESCE((SELECT DeduplicationSeconds FROM broker._Queues WITH (READCOMMITTED) WHERE QueueId = @QueueId), 86400), @Now));
    END TRY
    BEGIN CATCH
        IF ERROR_NUMBER() <> 2627 THROW;
        IF XACT_STATE() <> 1
            THROW 51021, N'Another transaction sent this deduplication key after the caller''s snapshot began, and Babelfish cannot drop the repeat here. Run the transaction again, or run it under READ COMMITTED.', 1;
        SET @IsRepeat = 1;
    END CATCH;
END;
