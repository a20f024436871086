-- With @Force = 1, both sides of each open dialog on the contract get Error -8487.
CREATE OR ALTER PROCEDURE broker.DropContract
    @Name  nvarchar(max),
    @Force bit = 0
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    DECLARE @Id int = (SELECT ContractId FROM broker._Contracts WHERE Name = @Name), @User nvarchar(300), @Handle uniqueidentifier;
    IF @Id IS NULL RETURN;
    IF @Id = 6 EXEC broker._Throw 51016, N'Contract ''{1}'' is built in and cannot be dropped.', @Name;
    SET @User = COALESCE(
        (SELECT TOP (1) CONCAT(N'service ''', s.Name) FROM broker._ServiceContracts AS u JOIN broker._Services AS s ON s.ServiceId = u.ServiceId
         WHERE u.ContractId = @Id) COLLATE Latin1_General_BIN2,
        (SELECT TOP (1) CONCAT(N'priority ''', Name) FROM broker._Priorities WHERE ContractId = @Id));
    IF @User IS NOT NULL EXEC broker._Throw 51015, N'Contract ''{1}'' is used by {2}''. Change or drop that first.', @Name, @User;
    IF COALESCE(@Force, 0) = 0 AND (EXISTS (SELECT 1 FROM broker._Endpoints WITH (NOLOCK) WHERE ContractId = @Id)
                                    OR EXISTS (SELECT 1 FROM broker._Messages WITH (NOLOCK) WHERE ContractId = @Id AND StorageState <= 2))
        EXEC broker._Throw 51015, N'Contract ''{1}'' has open dialogs or messages. Finish them, or pass @Force = 1 to put the dialogs in error.', @Name;

    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    EXEC broker._LockCatalog;
    DECLARE Dialogs CURSOR LOCAL STATIC FOR SELECT Handle FROM broker._Endpoints WHERE ContractId = @Id ORDER BY IsInitiator DESC;
    OPEN Dialogs;
    FETCH NEXT FROM Dialogs INTO @Handle;
    WHILE @@FETCH_STATUS = 0
    BEGIN
        EXEC broker._PutInError @Handle, -8487, N'The dialog''s contract has been dropped.';
        FETCH NEXT FROM Dialogs INTO @Handle;
    END;
    CLOSE Dialogs;
    DEALLOCATE Dialogs;
    DELETE FROM broker._ContractMessageTypes WHERE ContractId = @Id;
    DELETE FROM broker._Contracts WHERE ContractId = @Id;
    COMMIT;
END;
