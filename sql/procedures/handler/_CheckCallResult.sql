-- Throws if a procedure that raised no error has still failed, by what it did to the transaction or by its return code.
CREATE OR ALTER PROCEDURE broker._CheckCallResult
    @QueueId           int,
    @ExpectedTranCount int,
    @ReturnCode        int
AS
BEGIN
    IF @ExpectedTranCount = 0 AND @@TRANCOUNT > 0
        THROW 51104, N'The procedure left a transaction open, which was rolled back.', 1;
    IF @ExpectedTranCount > 0 AND (@@TRANCOUNT <> @ExpectedTranCount OR XACT_STATE() <> 1)
        THROW 51104, N'The handler ended or doomed the transaction that it was given, without raising an error.', 1;
    -- SQL Server can make up a negative code for a procedure that caught an error, so only one that returns codes of its own is judged by them.
    IF EXISTS (SELECT 1 FROM broker._Queues AS q WITH (NOLOCK) JOIN broker._HandlerAnalyses AS a WITH (NOLOCK) ON a.QueueId = q.QueueId
               WHERE q.QueueId = @QueueId AND a.CanReturnCode = 1 AND (@ReturnCode < 0 OR (@ReturnCode > 0 AND q.FailOnReturnCode = 1)))
        EXEC broker._Throw 51105, N'The handler returned {1}.', @ReturnCode;
END;
