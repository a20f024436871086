-- Deletes a former target that has had no late message for 10 minutes, once no open transaction can still send to it.
-- A dropped queue stays for as long as it has errored messages, so that they keep its name.
CREATE OR ALTER PROCEDURE broker._ForgetFormerTarget
    @QueueId   int,
    @ServiceId int
AS
BEGIN
    DELETE FROM broker._FormerTargets
    WHERE QueueId = @QueueId AND ServiceId = @ServiceId AND ActiveAt < DATEADD(minute, -10, SYSUTCDATETIME())
      AND TransactionId < (SELECT OldestId FROM broker._TransactionHorizon)
      AND (@ServiceId > 0 OR (NOT EXISTS (SELECT 1 FROM broker._Messages WITH (NOLOCK) WHERE QueueId = @QueueId)
                              AND NOT EXISTS (SELECT 1 FROM broker._FormerTargets WITH (NOLOCK) WHERE QueueId = @QueueId AND ServiceId > 0)));
    IF @@ROWCOUNT = 0 OR @ServiceId > 0 RETURN;
    DELETE FROM broker._PartitionWatermarks WHERE QueueId = @QueueId;
    DELETE FROM broker._QueueLocks WHERE QueueId = @QueueId;
    EXEC broker._DeleteSignatures @QueueId;
END;
