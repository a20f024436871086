-- A transaction that NOLOCK cannot see has an id of at least OldestId. Here NOLOCK sees them all.
CREATE OR ALTER VIEW broker._TransactionHorizon
AS
SELECT CAST(0 AS bigint) AS CurrentId, CAST(1 AS bigint) AS OldestId;
