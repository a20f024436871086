-- Tells whoever ran broker.MakeAsync how the procedure of @QueueId will run, and where that differs from EXEC.
CREATE OR ALTER PROCEDURE broker._PrintAsyncNotices
    @QueueId int
AS
BEGIN
    DECLARE @Notice nvarchar(4000);
    DECLARE NoticeCursor CURSOR LOCAL STATIC FOR
        SELECT Notice FROM (
            SELECT 1 AS SortOrder, CAST(CONCAT(q.Name, N' runs in the ', m.TransactionMode, N' transaction mode. ', m.Reason) AS nvarchar(4000)) AS Notice
            FROM broker._Queues AS q JOIN broker._TransactionModes AS m ON m.QueueId = q.QueueId WHERE q.QueueId = @QueueId
            UNION ALL
            SELECT 2, N'The procedure can return a positive code, which counts as success. To record it as a failure, pass @FailOnReturnCode = 1.'
            FROM broker._Queues AS q JOIN broker._HandlerAnalyses AS a ON a.QueueId = q.QueueId
            WHERE q.QueueId = @QueueId AND a.CanReturnPositiveCode = 1 AND q.FailOnReturnCode = 0
            UNION ALL
            SELECT 3, CONCAT(MIN(f.Location), N': ', n.Advice)
            FROM broker._UnresolvedFindings AS f
            JOIN (VALUES ('CLOCK', N'this gives the time at which the call runs. For the time at which it was sent, in UTC, add the parameter @SentAt datetime2 = NULL.'),
                         ('SESSION_ID', N'this gives the activator''s session id. For the caller''s, add a parameter and pass @@SPID to it.'),
                         ('DYNAMIC_CONTEXT_KEY', N'the key is not a literal, so the caller''s value reaches the procedure only if @ContextKeys names that key.'),
                         ('CONTEXT_INFO', N'the caller''s CONTEXT_INFO does not reach the procedure. Pass it as a parameter, or use SESSION_CONTEXT.')
                 ) AS n (Kind, Advice) ON n.Kind = f.Kind
            WHERE f.QueueId = @QueueId GROUP BY n.Advice
        ) AS Notices ORDER BY SortOrder, Notice;
    OPEN NoticeCursor;
    FETCH NEXT FROM NoticeCursor INTO @Notice;
    WHILE @@FETCH_STATUS = 0
    BEGIN
        PRINT @Notice;
        FETCH NEXT FROM NoticeCursor INTO @Notice;
    END;
    CLOSE NoticeCursor;
    DEALLOCATE NoticeCursor;
END;
