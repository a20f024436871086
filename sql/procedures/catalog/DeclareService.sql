-- Creates or updates a service, and delivers what was waiting for it. Its messages follow it to a new queue.
CREATE OR ALTER PROCEDURE broker.DeclareService
    @Name      nvarchar(max),
    @Queue     nvarchar(max) = NULL,
    @Contracts nvarchar(max) = NULL
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    EXEC broker._RequireName N'@Name', @Name;
    DECLARE @Id int, @OldQueueId int, @QueueId int = (SELECT QueueId FROM broker._Services WHERE Name = @Name), @Contract nvarchar(4000);
    IF @Queue IS NOT NULL EXEC broker._FindQueue @Queue, @QueueId OUTPUT;
    IF @QueueId IS NULL EXEC broker._Throw 51001, N'Service ''{1}'' is new, so it needs a @Queue.', @Name;
    IF EXISTS (SELECT 1 FROM broker._Queues WHERE QueueId = @QueueId AND HandlerKind = 'CALL')
        EXEC broker._Throw 51015, N'Queue ''{1}'' carries the calls of an async procedure. Give the service a queue of its own.', @Queue;
    EXEC broker._RequireUnscheduled @QueueId;

    SET @Contract = (SELECT TOP (1) Item FROM broker._ListItems(@Contracts) WHERE NOT EXISTS (SELECT 1 FROM broker._Contracts WHERE Name = Item));
    IF @Contract IS NOT NULL EXEC broker._FindContract @Contract, @Id OUTPUT;
    SET @Contract = (SELECT TOP (1) Item FROM broker._ListItems(@Contracts) GROUP BY Item HAVING COUNT(*) > 1);
    IF @Contract IS NOT NULL EXEC broker._Throw 51001, N'@Contracts lists ''{1}'' twice.', @Contract;

    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    EXEC broker._LockCatalog;
    SELECT @Id = ServiceId, @OldQueueId = QueueId FROM broker._Services WHERE Name = @Name;
    -- The catalog may have changed while this waited for the lock.
    IF @Queue IS NULL AND @Id IS NOT NULL SET @QueueId = @OldQueueId;
    ELSE EXEC broker._FindQueue @Queue, @QueueId OUTPUT;
    IF @Id IS NULL
    BEGIN
        SET @Id = NEXT VALUE FOR broker._ObjectIds;
        INSERT INTO broker._Services (ServiceId, Name, QueueId) VALUES (@Id, @Name, @QueueId);
    END
    ELSE IF @OldQueueId <> @QueueId
        EXEC broker._MoveService @Id, @OldQueueId, @QueueId;

    IF @Contracts IS NOT NULL
    BEGIN
        DELETE FROM broker._ServiceContracts
        WHERE ServiceId = @Id AND ContractId NOT IN (SELECT ContractId FROM broker._Contracts JOIN broker._ListItems(@Contracts) AS i ON Name = i.Item);
        INSERT INTO broker._ServiceContracts (ServiceId, ContractId)
        SELECT @Id, c.ContractId FROM broker._Contracts AS c JOIN broker._ListItems(@Contracts) AS i ON c.Name = i.Item
        WHERE NOT EXISTS (SELECT 1 FROM broker._ServiceContracts AS s WHERE s.ServiceId = @Id AND s.ContractId = c.ContractId);
    END;
    EXEC broker._TransmitAll;
    COMMIT;
END;
