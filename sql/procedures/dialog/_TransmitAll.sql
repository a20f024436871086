-- Delivers what waits for services that now exist, one dialog to a transaction. With @Wait = 0 it skips locked senders.
CREATE OR ALTER PROCEDURE broker._TransmitAll
    @Wait bit = 1
AS
BEGIN
    DECLARE @Handle uniqueidentifier;
    DECLARE Deliverable CURSOR LOCAL STATIC FOR SELECT Handle FROM broker._Deliverable GROUP BY Handle ORDER BY MIN(Position);
    OPEN Deliverable;
    FETCH NEXT FROM Deliverable INTO @Handle;
    WHILE @@FETCH_STATUS = 0
    BEGIN
        BEGIN TRANSACTION;
        UPDATE broker._UnlockedEndpoints SET SessionId = @@SPID WHERE Handle = @Handle;
        IF @@ROWCOUNT = 1 OR @Wait = 1 EXEC broker._Transmit @Handle;
        COMMIT;
        FETCH NEXT FROM Deliverable INTO @Handle;
    END;
    CLOSE Deliverable;
    DEALLOCATE Deliverable;
END;
