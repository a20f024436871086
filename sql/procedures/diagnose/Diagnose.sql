-- Lists what is wrong, faults first, each with the T-SQL that fixes it. It changes nothing and takes no locks on messages.
-- Permissions are checked for the caller, so run it as the activator's login to check those.
CREATE OR ALTER PROCEDURE broker.Diagnose
    @SchemaVersion int = NULL -- The version that the caller was built for.
AS
BEGIN
    SET NOCOUNT, CONCAT_NULL_YIELDS_NULL ON;
    SET ROWCOUNT 0;
    DECLARE @Findings TABLE (IsFault bit NOT NULL, Finding varchar(30) COLLATE DATABASE_DEFAULT NOT NULL, Subject nvarchar(600) COLLATE DATABASE_DEFAULT NULL,
                             Problem nvarchar(max) COLLATE DATABASE_DEFAULT NULL, Fix nvarchar(max) COLLATE DATABASE_DEFAULT NULL);
    DECLARE @QueueId int, @Queue nvarchar(512), @Finding varchar(30), @Problem nvarchar(4000), @Fix nvarchar(4000);

    DECLARE Handled CURSOR LOCAL STATIC FOR SELECT QueueId, Name FROM broker._Queues WITH (NOLOCK) WHERE Handler IS NOT NULL;
    OPEN Handled;
    FETCH NEXT FROM Handled INTO @QueueId, @Queue;
    WHILE @@FETCH_STATUS = 0
    BEGIN
        EXEC broker._DiagnoseHandler @QueueId, @Finding OUTPUT, @Problem OUTPUT, @Fix OUTPUT;
        IF @Finding IS NOT NULL INSERT INTO @Findings (IsFault, Finding, Subject, Problem, Fix) VALUES (1, @Finding, @Queue, @Problem, @Fix);
        FETCH NEXT FROM Handled INTO @QueueId, @Queue;
    END;
    CLOSE Handled;
    DEALLOCATE Handled;

    -- A queue that is held for a fault found above needs no second entry.
    INSERT INTO @Findings (IsFault, Finding, Subject, Problem, Fix)
    SELECT q.IsFault, q.Finding, q.Subject, q.Problem, q.Fix FROM broker._QueueFindings AS q
    WHERE q.Finding <> 'QUEUE_HELD' OR NOT EXISTS (SELECT 1 FROM @Findings AS f WHERE f.Subject = q.Subject);
    INSERT INTO @Findings (IsFault, Finding, Subject, Problem, Fix) SELECT IsFault, Finding, Subject, Problem, Fix FROM broker._ErroredFindings;
    INSERT INTO @Findings (IsFault, Finding, Subject, Problem, Fix) SELECT IsFault, Finding, Subject, Problem, Fix FROM broker._DialogFindings;
    INSERT INTO @Findings (IsFault, Finding, Subject, Problem, Fix) SELECT IsFault, Finding, Subject, Problem, Fix FROM broker._LongRunFindings;
    INSERT INTO @Findings (IsFault, Finding, Subject, Problem, Fix) SELECT IsFault, Finding, Subject, Problem, Fix FROM broker._AbandonedReaderFindings;
    INSERT INTO @Findings (IsFault, Finding, Subject, Problem, Fix) SELECT IsFault, Finding, Subject, Problem, Fix FROM broker._BlockerFindings;

    DECLARE @Installed int = (SELECT MAX(version) FROM broker._SchemaVersion WITH (NOLOCK));
    IF @Installed <> @SchemaVersion
        INSERT INTO @Findings (IsFault, Finding, Subject, Problem, Fix)
        VALUES (1, 'SCHEMA_VERSION', DB_NAME(),
                broker._FormatString(N'The database has schema version {1} and this activator needs {2}, so it will not run.', @Installed, @SchemaVersion, NULL),
                CASE WHEN @Installed < @SchemaVersion THEN N'-- Run "activator install", or the T-SQL that "activator script" prints.'
                     ELSE N'-- Run a newer activator.' END);
    IF broker._IsBabelfish() = 0
        IF EXISTS (SELECT 1 FROM sys.databases WHERE name = DB_NAME() AND delayed_durability = 2)
            INSERT INTO @Findings (IsFault, Finding, Subject, Problem, Fix)
            VALUES (1, 'DELAYED_DURABILITY', DB_NAME(), N'The database forces delayed durability, so a crash can lose messages whose send was committed.',
                    N'ALTER DATABASE CURRENT SET DELAYED_DURABILITY = ALLOWED;');

    SELECT CAST(CASE WHEN IsFault = 1 THEN 'FAULT' ELSE 'WARNING' END AS varchar(10)) AS Severity, Finding, Subject, Problem, Fix
    FROM @Findings ORDER BY IsFault DESC, Subject, Finding;
END;
