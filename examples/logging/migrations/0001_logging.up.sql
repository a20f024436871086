CREATE TABLE dbo.Log (
    LogId        bigint IDENTITY PRIMARY KEY,
    Message      nvarchar(2000) NOT NULL,
    ErrorNumber  int NULL,
    ErrorMessage nvarchar(4000) NULL,
    LoggedBy     nvarchar(128) NOT NULL,
    LoggedAt     datetime2 NOT NULL
);
GO
-- The wrapper fills the last four parameters from its caller's session. COALESCE keeps a direct EXEC working too.
CREATE PROCEDURE dbo.usp_WriteLog
    @Message            nvarchar(2000),
    @SenderErrorNumber  int = NULL,
    @SenderErrorMessage nvarchar(4000) = NULL,
    @SenderLogin        nvarchar(128) = NULL,
    @SentAt             datetime2 = NULL
AS
    INSERT INTO dbo.Log (Message, ErrorNumber, ErrorMessage, LoggedBy, LoggedAt)
    VALUES (@Message, COALESCE(@SenderErrorNumber, ERROR_NUMBER()), COALESCE(@SenderErrorMessage, ERROR_MESSAGE()),
            COALESCE(@SenderLogin, SUSER_SNAME()), COALESCE(@SentAt, SYSUTCDATETIME()));
GO
-- This makes dbo.usp_WriteLogAsync, whose calls are delivered whether their transaction commits or rolls back.
EXEC broker.MakeAsync @Procedure = N'dbo.usp_WriteLog', @SurviveRollback = 1;
