-- Generates an async queue's runners and wrapper from the installed code.
CREATE OR ALTER PROCEDURE broker._UpgradeAsyncQueue
    @QueueId int
AS
BEGIN
    DECLARE @OldSignatureId uniqueidentifier, @SignatureId uniqueidentifier, @Wrapper nvarchar(700), @AllowActivatorContext bit;
    SELECT @OldSignatureId = s.SignatureId, @Wrapper = broker._WrapperName(q.Handler), @AllowActivatorContext = q.AllowActivatorContext
    FROM broker._Queues AS q JOIN broker._Signatures AS s ON s.QueueId = q.QueueId WHERE q.QueueId = @QueueId AND s.IsCurrent = 1;
    EXEC broker._AdoptSignature @QueueId, @OldSignatureId, @SignatureId OUTPUT;
    EXEC broker._DefineRunner @QueueId;
    IF broker._IsWrapper(@Wrapper) = 1 EXEC broker._DefineWrapper @QueueId;
    IF @AllowActivatorContext IS NOT NULL RETURN;

    -- The queue is from schema version 4. A procedure that already reads the activator's values keeps running.
    EXEC broker._NormalizeStoredKeys @QueueId;
    UPDATE broker._Queues
    SET AllowActivatorContext = CASE WHEN EXISTS (SELECT 1 FROM broker._UnresolvedFindings AS f WHERE f.QueueId = @QueueId AND f.Kind = 'ACTIVATOR_CONTEXT')
                                     THEN 1 ELSE 0 END
    WHERE QueueId = @QueueId;
END;
