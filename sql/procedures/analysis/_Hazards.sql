-- What makes AUTO choose OWN. {1} is the step's detail. IsOpaque marks code that the analysis cannot follow, which may leave anything in the session.
CREATE OR ALTER VIEW broker._Hazards
AS
SELECT CAST(Kind AS varchar(30)) AS Kind, IsOpaque, CAST(Description AS nvarchar(200)) AS Description
FROM (VALUES
    ('DYNAMIC_SQL', 1, 'runs dynamic SQL'),
    ('UNRESOLVED', 1, 'uses {1}, which is missing, hidden or part of the system'),
    ('EXTERNAL', 1, 'uses {1}, which is outside this database'),
    ('UNREADABLE', 1, 'cannot be read, because it is encrypted, hidden or not T-SQL'),
    ('TOO_LARGE', 1, 'takes the analysis past its limit of {1}'),
    ('UNSUPPORTED', 1, 'uses {1} in a way that the analysis cannot follow'),
    ('GLOBAL_TABLE', 1, 'uses the global temporary table {1}'),
    ('SESSION_LOCK', 1, 'uses an application lock that is not tied to a transaction of its own'),
    ('DEFINITION', 1, 'changes the schema or permissions with {1}'),
    ('NONTRANSACTIONAL', 0, 'runs {1}, which refuses a transaction or has effects outside it'),
    ('MEMORY_OPTIMIZED', 0, 'is a memory-optimized table'),
    ('TRANSACTION_CONTROL', 0, 'has {1} outside one balanced transaction or the rollback-and-rethrow template'),
    ('TRANSACTION_STATE', 0, 'depends on {1}'),
    ('OPEN_TRANSACTION', 0, 'can return with its transaction open'),
    ('CATCH_WRITES', 0, 'writes in a CATCH block'),
    ('CATCH_SWALLOWS', 0, 'can leave a CATCH block without raising the error'),
    ('LOOP_WRITES', 0, 'writes in a loop'),
    ('RECURSION', 0, 'is recursive, in code that writes or raises errors'),
    ('ERROR_AFTER_WRITE', 0, 'can raise an error after a write'),
    ('WRITE_AFTER_ERROR', 0, 'can write or commit after RAISERROR'),
    ('CODE_AFTER_WRITE', 0, 'can return a code other than 0 after a write')
) AS Listed (Kind, IsOpaque, Description);
