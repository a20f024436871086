-- Run tells the call by EXEC from the call by the wrapper. A negative N violates the constraint.
CREATE TABLE dbo.Effects (Run int NOT NULL, N int NOT NULL CONSTRAINT NotNegative CHECK (N >= 0));
CREATE TABLE dbo.Audited (Run int NOT NULL);
CREATE TABLE dbo.Refused (Run int NOT NULL);
CREATE TABLE dbo.RolledBack (Run int NOT NULL);
GO
CREATE TRIGGER dbo.Audit ON dbo.Audited AFTER INSERT AS INSERT INTO dbo.Effects (Run, N) SELECT Run, 90 FROM inserted;
GO
CREATE TRIGGER dbo.Refuse ON dbo.Refused AFTER INSERT AS
INSERT INTO dbo.Effects (Run, N) SELECT Run, 91 FROM inserted;
THROW 50091, N'The trigger refuses.', 1;
GO
CREATE TRIGGER dbo.RollBackAll ON dbo.RolledBack AFTER INSERT AS
RAISERROR(N'The trigger rolls back.', 16, 1);
ROLLBACK;
GO
CREATE PROCEDURE dbo.Rethrow AS
IF ERROR_NUMBER() IS NULL RETURN;
DECLARE @Message nvarchar(4000) = ERROR_MESSAGE(), @Severity int = ERROR_SEVERITY();
RAISERROR(@Message, @Severity, 1);
GO
CREATE PROCEDURE dbo.Complain AS
RAISERROR(N'The callee complains.', 16, 1);
RETURN;
