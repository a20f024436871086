-- Creates or updates a priority rule. An empty criterion matches anything. Open dialogs keep their level.
CREATE OR ALTER PROCEDURE broker.DeclarePriority
    @Name          nvarchar(max),
    @Contract      nvarchar(max) = NULL,
    @LocalService  nvarchar(max) = NULL,
    @RemoteService nvarchar(max) = NULL,
    @Level         int = NULL
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    EXEC broker._RequireName N'@Name', @Name;
    EXEC broker._RequireRange N'@Level', @Level, 1, 10;
    IF @RemoteService <> N'' EXEC broker._RequireName N'@RemoteService', @RemoteService, 256;
    DECLARE @Id int, @ContractId int, @ServiceId int, @EqualSignatureId nvarchar(256);
    SELECT @ContractId = CASE WHEN @Contract IS NULL THEN ContractId END, @ServiceId = CASE WHEN @LocalService IS NULL THEN LocalServiceId END,
           @RemoteService = COALESCE(@RemoteService, RemoteService), @Level = COALESCE(@Level, PriorityLevel)
    FROM broker._Priorities WHERE Name = @Name;
    IF @Contract <> N'' EXEC broker._FindContract @Contract, @ContractId OUTPUT;
    IF @LocalService <> N'' EXEC broker._FindService @LocalService, @ServiceId OUTPUT;
    SELECT @RemoteService = NULLIF(@RemoteService, N''), @Level = COALESCE(@Level, 5);

    SET @EqualSignatureId = (SELECT TOP (1) Name FROM broker._Priorities
                 WHERE Name <> @Name AND COALESCE(ContractId, 0) = COALESCE(@ContractId, 0) AND COALESCE(LocalServiceId, 0) = COALESCE(@ServiceId, 0)
                   AND (RemoteService = @RemoteService OR (RemoteService IS NULL AND @RemoteService IS NULL)));
    IF @EqualSignatureId IS NOT NULL EXEC broker._Throw 51001, N'Priority ''{1}'' has the same criteria as ''{2}''. Change that one instead.', @Name, @EqualSignatureId;

    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    EXEC broker._LockCatalog;
    UPDATE broker._Priorities SET ContractId = @ContractId, LocalServiceId = @ServiceId, RemoteService = @RemoteService, PriorityLevel = @Level
    WHERE Name = @Name;
    IF @@ROWCOUNT = 0
    BEGIN
        SET @Id = NEXT VALUE FOR broker._ObjectIds;
        INSERT INTO broker._Priorities (PriorityId, Name, ContractId, LocalServiceId, RemoteService, PriorityLevel)
        VALUES (@Id, @Name, @ContractId, @ServiceId, @RemoteService, @Level);
    END;
    COMMIT;
END;
