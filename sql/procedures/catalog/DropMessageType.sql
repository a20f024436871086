CREATE OR ALTER PROCEDURE broker.DropMessageType
    @Name  nvarchar(max),
    @Force bit = 0
AS
BEGIN
    SET NOCOUNT ON;
    DECLARE @Id int = (SELECT MessageTypeId FROM broker._MessageTypes WHERE Name = @Name), @User nvarchar(256);
    IF @Id IS NULL RETURN;
    IF @Id <= 14 EXEC broker._Throw 51016, N'Message type ''{1}'' is built in and cannot be dropped.', @Name;
    SET @User = (SELECT TOP (1) c.Name FROM broker._ContractMessageTypes AS u JOIN broker._Contracts AS c ON c.ContractId = u.ContractId
                 WHERE u.MessageTypeId = @Id);
    IF @User IS NOT NULL EXEC broker._Throw 51015, N'Message type ''{1}'' is used by contract ''{2}''. Change or drop that first.', @Name, @User;
    IF COALESCE(@Force, 0) = 0 AND EXISTS (SELECT 1 FROM broker._Messages WITH (NOLOCK) WHERE MessageTypeId = @Id AND StorageState <= 2)
        EXEC broker._Throw 51015, N'Messages of type ''{1}'' are waiting or errored. Pass @Force = 1 to leave them without a type.', @Name;
    DELETE FROM broker._MessageTypes WHERE MessageTypeId = @Id;
END;
