-- Refuses a transaction mode that the queue's kind of handler cannot run in.
CREATE OR ALTER PROCEDURE broker._RequireTransactionMode
    @QueueId int
AS
BEGIN
    DECLARE @Queue nvarchar(512), @Declared varchar(10), @Reason nvarchar(1000);
    SELECT @Queue = q.Name, @Declared = q.TransactionMode, @Reason = m.Reason
    FROM broker._Queues AS q JOIN broker._TransactionModes AS m ON m.QueueId = q.QueueId
    WHERE q.QueueId = @QueueId AND q.TransactionMode NOT IN ('AUTO', m.TransactionMode);
    IF @Queue IS NOT NULL
        EXEC broker._Throw 51001, N'Queue ''{1}'' cannot have @TransactionMode {2}. {3} Pass @TransactionMode = N''AUTO''.', @Queue, @Declared, @Reason;
END;
