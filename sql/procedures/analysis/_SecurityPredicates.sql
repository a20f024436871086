-- The predicates of row-level security.
CREATE OR ALTER VIEW broker._SecurityPredicates
AS
SELECT target_object_id AS TableId, predicate_definition AS Definition FROM sys.security_predicates;
