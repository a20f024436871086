-- Babelfish takes seconds to compile these on a new connection. Calls that change nothing compile them outside the queue's lock.
CREATE OR ALTER PROCEDURE broker._CompileClaimProcedures
AS
BEGIN
    DECLARE @ClaimedCount int, @To bigint;
    EXEC broker._ReleaseLeases 0;
    EXEC broker._LeasePartitions 0, 1;
    EXEC broker._ClaimPartitions -1, 0, 2, 1, 'HOLD', NULL, @ClaimedCount OUTPUT;
    EXEC broker._GetClaimRange -1, 2, 1, 1, @To OUTPUT, @ClaimedCount OUTPUT;
END;
