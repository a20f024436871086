-- Babelfish has no ownership chaining, so a caller needs rights on all that a procedure touches. An internal
-- procedure then gives nothing of its own, and the tables are the boundary: a sender can add messages but
-- not read them, and only an administrator can change what is declared.
CREATE OR ALTER PROCEDURE broker._GrantInternals
AS
BEGIN
    DECLARE @Script nvarchar(max) = N'
        GRANT INSERT ON broker._Messages TO broker_sender;
        GRANT INSERT ON broker._PartitionWatermarks TO broker_sender;
        GRANT SELECT ON broker._PlainSignatures TO broker_sender;
        GRANT SELECT ON broker._SeekPlanSettings TO broker_sender;
        GRANT SELECT ON broker._Isolation TO broker_sender;
        GRANT SELECT, INSERT, DELETE ON broker._Locks TO broker_sender;
        GRANT SELECT, INSERT, DELETE ON broker._DeduplicationKeys TO broker_sender;
        GRANT SELECT, INSERT, DELETE ON broker._CallReceipts TO broker_sender;
        GRANT SELECT ON broker._ContextTypes TO broker_sender;
        GRANT SELECT ON broker.MessageList TO broker_sender;
        GRANT SELECT ON broker.MessageBatch TO broker_activator;
        GRANT UPDATE ON broker._MessageIds TO broker_sender, broker_reader, broker_operator;
        GRANT UPDATE (ContextKeys) ON broker._Queues TO broker_activator;
        GRANT UPDATE ON broker._UnlockedQueueStates TO broker_reader, broker_operator;
        GRANT UPDATE ON broker._ObjectIds TO broker_admin;';
    SELECT @Script = @Script + STRING_AGG(CAST(REPLACE(
        CASE WHEN type = 'V' AND (LOWER(LEFT(name, 9)) = N'_unlocked' OR LOWER(name) IN (N'_watermarks', N'_obsoletewatermarks'))
             THEN N'GRANT SELECT, UPDATE, DELETE ON * TO broker_reader, broker_operator;'
             WHEN type = 'V' THEN N'GRANT SELECT ON * TO broker_reader, broker_operator;'
             WHEN type <> 'U' THEN N'GRANT EXECUTE ON * TO broker_sender, broker_reader, broker_operator;'
             WHEN LOWER(name) IN (N'_messagetypes', N'_contracts', N'_contractmessagetypes', N'_queues', N'_services', N'_servicecontracts',
                                  N'_priorities', N'_signatures', N'_parameters', N'_grants', N'_topics', N'_subscriptions', N'_characterfolds')
             THEN N'GRANT SELECT ON * TO broker_sender, broker_reader, broker_operator; GRANT INSERT, UPDATE, DELETE ON * TO broker_admin;'
             ELSE N'GRANT SELECT, INSERT, UPDATE, DELETE ON * TO broker_reader, broker_operator;' END,
        N'*', N'broker.' + QUOTENAME(name)) AS nvarchar(max)), N' ')
    FROM sys.objects
    WHERE schema_id = SCHEMA_ID(N'broker') AND type IN ('U', 'V', 'P', 'FN', 'IF', 'TF')
      AND LEFT(name, 1) = N'_' AND LOWER(LEFT(name, 5)) <> N'_run_' AND LOWER(LEFT(name, 8)) <> N'_invoke_' AND LOWER(name) <> N'_schemaversion';
    EXEC (@Script);
END;
