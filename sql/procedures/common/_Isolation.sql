-- Says whether a procedure may switch to READ COMMITTED inside its caller's transaction. The read has no hint, so it starts
-- a SNAPSHOT caller's snapshot: a transaction whose first read is at another level cannot return to SNAPSHOT (error 3951).
-- The built-in contract's row never changes, so a lock on it blocks nobody.
CREATE OR ALTER VIEW broker._Isolation
AS
SELECT 1 AS CanChangeLevel, 0 AS HasFixedSnapshot FROM broker._Contracts WHERE ContractId = 6;
