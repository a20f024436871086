-- The built-in functions whose value in the activator's session is not the caller's. Suffix is what a call has after the name.
CREATE OR ALTER VIEW broker._ContextFunctions
AS
SELECT CAST(Name AS nvarchar(30)) COLLATE Latin1_General_BIN2 AS Name, CAST(Suffix AS nvarchar(2)) COLLATE Latin1_General_BIN2 AS Suffix,
       CAST(Kind AS varchar(20)) AS Kind, CAST(SenderParameter AS nvarchar(128)) AS SenderParameter
FROM (VALUES
    ('ERROR_NUMBER', '()', 'ACTIVATOR_CONTEXT', '@SenderErrorNumber'), ('ERROR_MESSAGE', '()', 'ACTIVATOR_CONTEXT', '@SenderErrorMessage'),
    ('ERROR_SEVERITY', '()', 'ACTIVATOR_CONTEXT', '@SenderErrorSeverity'), ('ERROR_STATE', '()', 'ACTIVATOR_CONTEXT', '@SenderErrorState'),
    ('ERROR_PROCEDURE', '()', 'ACTIVATOR_CONTEXT', '@SenderErrorProcedure'), ('ERROR_LINE', '()', 'ACTIVATOR_CONTEXT', '@SenderErrorLine'),
    ('SUSER_SNAME', '()', 'ACTIVATOR_CONTEXT', '@SenderLogin'), ('SUSER_NAME', '()', 'ACTIVATOR_CONTEXT', '@SenderLogin'),
    ('SUSER_SID', '()', 'ACTIVATOR_CONTEXT', '@SenderLogin'), ('SUSER_ID', '()', 'ACTIVATOR_CONTEXT', '@SenderLogin'),
    ('ORIGINAL_LOGIN', '()', 'ACTIVATOR_CONTEXT', '@SenderLogin'), ('SYSTEM_USER', '', 'ACTIVATOR_CONTEXT', '@SenderLogin'),
    ('USER_NAME', '()', 'ACTIVATOR_CONTEXT', '@SenderLogin'), ('USER_ID', '()', 'ACTIVATOR_CONTEXT', '@SenderLogin'),
    ('CURRENT_USER', '', 'ACTIVATOR_CONTEXT', '@SenderLogin'), ('SESSION_USER', '', 'ACTIVATOR_CONTEXT', '@SenderLogin'),
    ('USER', '', 'ACTIVATOR_CONTEXT', '@SenderLogin'),
    ('HOST_NAME', '()', 'ACTIVATOR_CONTEXT', '@SenderHost'), ('HOST_ID', '()', 'ACTIVATOR_CONTEXT', '@SenderHost'),
    ('APP_NAME', '()', 'ACTIVATOR_CONTEXT', '@SenderApplication'), ('PROGRAM_NAME', '()', 'ACTIVATOR_CONTEXT', '@SenderApplication'),
    ('GETDATE', '()', 'CLOCK', '@SentAt'), ('GETUTCDATE', '()', 'CLOCK', '@SentAt'), ('CURRENT_TIMESTAMP', '', 'CLOCK', '@SentAt'),
    ('SYSDATETIME', '()', 'CLOCK', '@SentAt'), ('SYSUTCDATETIME', '()', 'CLOCK', '@SentAt'), ('SYSDATETIMEOFFSET', '()', 'CLOCK', '@SentAt'),
    ('CURRENT_DATE', '', 'CLOCK', '@SentAt'), ('@@SPID', '', 'SESSION_ID', NULL), ('CONTEXT_INFO', '()', 'CONTEXT_INFO', NULL)
) AS Listed (Name, Suffix, Kind, SenderParameter);
