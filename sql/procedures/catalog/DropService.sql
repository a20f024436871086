-- With @Force = 1, its waiting messages go to broker.ErroredMessages and each peer gets Error -8470.
CREATE OR ALTER PROCEDURE broker.DropService
    @Name  nvarchar(max),
    @Force bit = 0
AS
BEGIN
    SET NOCOUNT ON;
    SET ROWCOUNT 0;
    DECLARE @Id int, @QueueId int, @User nvarchar(256);
    SELECT @Id = ServiceId, @QueueId = QueueId FROM broker._Services WHERE Name = @Name;
    IF @Id IS NULL RETURN;
    SET @User = (SELECT TOP (1) Name FROM broker._Priorities WHERE LocalServiceId = @Id);
    IF @User IS NOT NULL EXEC broker._Throw 51015, N'Service ''{1}'' is used by priority ''{2}''. Change or drop that first.', @Name, @User;
    SET @User = (SELECT TOP (1) Topic FROM broker.Subscriptions WHERE ServiceName = @Name);
    IF @User IS NOT NULL AND COALESCE(@Force, 0) = 0
        EXEC broker._Throw 51015, N'Service ''{1}'' subscribes to topic ''{2}''. Call broker.Unsubscribe first, or pass @Force = 1.', @Name, @User;
    IF COALESCE(@Force, 0) = 0 AND (EXISTS (SELECT 1 FROM broker._Endpoints WITH (NOLOCK) WHERE ServiceId = @Id)
                                    OR EXISTS (SELECT 1 FROM broker._Messages WITH (NOLOCK) WHERE QueueId = @QueueId AND StorageState <= 1 AND ServiceId = @Id))
        EXEC broker._Throw 51015,
            N'Service ''{1}'' has open dialogs, or waiting or errored messages. Finish them, or pass @Force = 1 to end the dialogs and error the messages.', @Name;

    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    EXEC broker._LockCatalog;
    -- The service may have been moved or dropped while this waited for the lock.
    SET @QueueId = (SELECT QueueId FROM broker._Services WHERE ServiceId = @Id);
    IF @QueueId IS NULL
    BEGIN
        COMMIT;
        RETURN;
    END;
    EXEC broker._InvalidateBatches @QueueId;
    INSERT INTO broker._FormerTargets (QueueId, ServiceId, DroppedName, ActiveAt) VALUES (@QueueId, @Id, @Name, SYSUTCDATETIME());
    EXEC broker._CloseTarget @QueueId, @Id, @Wait = 1;
    DELETE FROM broker._Subscriptions WHERE ServiceId = @Id;
    DELETE FROM broker._ServiceContracts WHERE ServiceId = @Id;
    DELETE FROM broker._Services WHERE ServiceId = @Id;
    COMMIT;
END;
