-- Asks an activator's procedures that receive for themselves to return, once each has run for a second. The request lasts two seconds.
CREATE OR ALTER PROCEDURE broker._RequestYield
    @ActivatorId bigint
AS
BEGIN
    SET NOCOUNT ON;
    UPDATE broker._Activators SET YieldRequestedAt = SYSUTCDATETIME() WHERE ActivatorId = @ActivatorId;
END;
