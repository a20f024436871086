-- Makes the roles. Runners and wrappers are generated from the installed code, so an upgrade writes them again.
CREATE OR ALTER PROCEDURE broker._AfterInstall
AS
BEGIN
    SET NOCOUNT ON;
    EXEC broker._CreateRoles;
    DECLARE @QueueId int, @Kind varchar(10);
    DECLARE Handled CURSOR LOCAL STATIC FOR
        SELECT QueueId, HandlerKind FROM broker._Queues WHERE Handler IS NOT NULL;
    OPEN Handled;
    FETCH NEXT FROM Handled INTO @QueueId, @Kind;
    WHILE @@FETCH_STATUS = 0
    BEGIN
        IF @Kind = 'CALL' EXEC broker._UpgradeAsyncQueue @QueueId;
        ELSE EXEC broker._DefineRunner @QueueId;
        FETCH NEXT FROM Handled INTO @QueueId, @Kind;
    END;
    CLOSE Handled;
    DEALLOCATE Handled;
END;
