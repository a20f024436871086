-- The rows of broker._Endpoints that no other transaction has locked.
CREATE OR ALTER VIEW broker._UnlockedEndpoints
AS
SELECT Handle, SessionId
FROM broker._Endpoints WITH (READPAST, READCOMMITTEDLOCK);
