-- Precedes an activated procedure's receive outside a transaction. It acknowledges the previous receive in a commit of its own,
-- which a crash during the wait cannot undo.
CREATE OR ALTER PROCEDURE broker._BeginAutocommitReceive
AS
BEGIN
    DECLARE @IsAutocommit int = 1;
    IF broker._RolledBackMessage() IS NULL EXEC broker._AcknowledgeReceives;
    EXEC sp_set_session_context N'broker.IsAutocommit', @IsAutocommit;
END;
