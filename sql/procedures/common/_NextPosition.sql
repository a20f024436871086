-- Gives a new message id, and the position behind everything sent so far.
CREATE OR ALTER PROCEDURE broker._NextPosition
    @Position  bigint OUTPUT,
    @MessageId bigint = NULL OUTPUT
AS
BEGIN
    EXEC broker._NextMessageId @MessageId OUTPUT;
    SET @Position = @MessageId * 100000;
END;
