-- The parameters that a wrapper fills from its caller's session, each with the type that suits it best.
CREATE OR ALTER VIEW broker._SenderParameters
AS
SELECT CAST(Name AS nvarchar(256)) AS Name, CAST(Declaration AS nvarchar(30)) AS Declaration, CAST(Expression AS nvarchar(30)) AS Expression
FROM (VALUES (N'@SenderLogin',          N'nvarchar(128)',  N'SUSER_SNAME()'),
             (N'@SentAt',               N'datetime2',      N'SYSUTCDATETIME()'),
             (N'@SenderHost',           N'nvarchar(128)',  N'HOST_NAME()'),
             (N'@SenderApplication',    N'nvarchar(128)',  N'APP_NAME()'),
             (N'@SenderErrorNumber',    N'int',            N'ERROR_NUMBER()'),
             (N'@SenderErrorMessage',   N'nvarchar(4000)', N'ERROR_MESSAGE()'),
             (N'@SenderErrorSeverity',  N'int',            N'ERROR_SEVERITY()'),
             (N'@SenderErrorState',     N'int',            N'ERROR_STATE()'),
             (N'@SenderErrorProcedure', N'nvarchar(128)',  N'ERROR_PROCEDURE()'),
             (N'@SenderErrorLine',      N'int',            N'ERROR_LINE()')) AS Listed (Name, Declaration, Expression);
