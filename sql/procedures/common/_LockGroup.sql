-- Takes a conversation group's lock until the transaction ends. With @Wait = 0 it gives up at once instead.
CREATE OR ALTER PROCEDURE broker._LockGroup
    @QueueId   int,
    @GroupKey  nvarchar(402),
    @Wait      bit = 1,
    @IsGranted bit = NULL OUTPUT
AS
BEGIN
    DECLARE @Resource nvarchar(255) = LEFT(CONCAT(N'broker ', @QueueId, N' ', @GroupKey), 220), @Result int;
    EXEC broker._GetApplicationLock @Resource, 'Transaction', @Wait, @Result OUTPUT;
    SET @IsGranted = CASE WHEN @Result >= 0 THEN 1 ELSE 0 END;
    IF @IsGranted = 0 AND (@Wait = 1 OR @Result <> -1)
        EXEC broker._Throw 51021,
            N'The lock on conversation group {1} was not granted (result {2}: -1 is a timeout, -3 a deadlock). Run the transaction again.',
            @GroupKey, @Result;
END;
