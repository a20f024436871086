CREATE SCHEMA other;
GO
CREATE TABLE dbo.Plain (N int NULL);
CREATE TABLE other.Plain (N int NULL);
CREATE TABLE dbo.Validated (N int NULL);
CREATE TABLE dbo.Audited (N int NULL);
CREATE TABLE dbo.Warned (N int NULL);
CREATE TABLE dbo.Undeletable (N int NULL);
CREATE TABLE dbo.Parent (N int NOT NULL PRIMARY KEY);
CREATE TABLE dbo.Child (N int NULL REFERENCES dbo.Parent (N) ON DELETE CASCADE);
CREATE TABLE dbo.Stamped (N int NULL, [By Login] nvarchar(128) NULL DEFAULT SUSER_SNAME(), ByUser nvarchar(128) NULL DEFAULT SYSTEM_USER,
                          At datetime NULL DEFAULT GETDATE());
CREATE TABLE dbo.Tenanted (N int NULL, Tenant int NULL DEFAULT CAST(SESSION_CONTEXT(N'FromDefault') AS int));
CREATE TABLE dbo.Errors (N int NULL);
GO
CREATE TRIGGER dbo.Validate ON dbo.Validated AFTER INSERT AS IF EXISTS (SELECT 1 FROM inserted WHERE N < 0) THROW 50001, N'N is negative.', 1;
GO
CREATE TRIGGER dbo.Audit ON dbo.Audited AFTER INSERT, UPDATE AS
BEGIN
    IF UPDATE(N) INSERT INTO dbo.Plain (N) SELECT N FROM inserted;
    UPDATE dbo.Audited SET N = 0 WHERE N IS NULL;
END;
GO
CREATE TRIGGER dbo.RefuseUpdate ON dbo.Validated AFTER UPDATE AS THROW 50002, N'Rows are final.', 1;
GO
CREATE TRIGGER dbo.Warn ON dbo.Warned AFTER INSERT AS RAISERROR(N'N is unusual.', 16, 1);
GO
CREATE TRIGGER dbo.RefuseDelete ON dbo.Undeletable AFTER DELETE AS ROLLBACK;
GO
CREATE TRIGGER dbo.RefuseCascade ON dbo.Child AFTER DELETE AS ROLLBACK;
GO
CREATE TRIGGER dbo.ReadError ON dbo.Errors AFTER INSERT AS INSERT INTO dbo.Plain (N) VALUES (ERROR_LINE());
GO
CREATE VIEW dbo.UndeletableView AS SELECT N FROM dbo.Undeletable;
GO
CREATE VIEW dbo.StampedView AS SELECT N, [By Login], ByUser, At FROM dbo.Stamped;
GO
CREATE FUNCTION dbo.GetRegion () RETURNS int AS BEGIN RETURN CAST(SESSION_CONTEXT(N'FromFunction') AS int); END;
GO
CREATE VIEW dbo.Visible AS SELECT N FROM dbo.Plain WHERE N = CAST(SESSION_CONTEXT(N'FromView') AS int);
GO
CREATE PROCEDURE dbo.Write AS INSERT INTO dbo.Plain (N) VALUES (1);
GO
CREATE PROCEDURE dbo.WriteAndThrow AS
INSERT INTO dbo.Plain (N) VALUES (1);
THROW 50001, N'Failed.', 1;
GO
CREATE PROCEDURE dbo.Guarded @N int = 0 AS
IF @N < 0 BEGIN RAISERROR(N'N is negative.', 16, 1); RETURN -1; END;
INSERT INTO dbo.Plain (N) VALUES (@N);
GO
CREATE PROCEDURE dbo.Template AS
BEGIN TRY
    BEGIN TRANSACTION;
    INSERT INTO dbo.Plain (N) VALUES (1);
    COMMIT;
END TRY
BEGIN CATCH
    IF @@TRANCOUNT > 0 ROLLBACK;
    THROW;
END CATCH;
GO
CREATE PROCEDURE dbo.Rethrow AS
IF ERROR_NUMBER() IS NULL RETURN;
DECLARE @Message nvarchar(4000) = ERROR_MESSAGE(), @Severity int = ERROR_SEVERITY();
RAISERROR(@Message, @Severity, 1);
GO
CREATE PROCEDURE dbo.Dynamic AS EXEC (N'PRINT 1');
GO
CREATE PROCEDURE other.Dynamic AS PRINT 1;
GO
CREATE PROCEDURE other.CallsUnqualified AS EXEC Dynamic; EXEC Write;
GO
CREATE PROCEDURE dbo.SetsContext AS EXEC sp_set_session_context N'Tenant', 1;
GO
CREATE PROCEDURE dbo.ReadsHost AS
PRINT HOST_NAME();
GO
CREATE PROCEDURE dbo.Subject @N int = 0 AS RETURN;
GO
EXEC broker.MakeAsync N'dbo.Write';
EXEC broker.MakeAsync N'dbo.Subject';
