-- The statement that calls a queue's procedure.
CREATE OR ALTER FUNCTION broker._CallText (@QueueId int, @Arguments nvarchar(max))
RETURNS nvarchar(max)
AS
BEGIN
    RETURN (SELECT broker._FormatString(N'
                EXEC @ReturnCode = {1}{2};', Handler, @Arguments, NULL) FROM broker._Queues WHERE QueueId = @QueueId);
END;
