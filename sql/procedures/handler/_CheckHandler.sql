-- Decides whether the failure of a batch lies with the deployment and not with a message: @Fault then says how.
-- If the procedure was altered, it is analysed again and @WasAltered is 1.
CREATE OR ALTER PROCEDURE broker._CheckHandler
    @QueueId      int,
    @ErrorNumber  int,
    @ErrorMessage nvarchar(4000),
    @WasAltered   bit OUTPUT,
    @FaultKind    varchar(20) OUTPUT,
    @Fault        nvarchar(4000) OUTPUT
AS
BEGIN
    DECLARE @Handler nvarchar(600), @Fix nvarchar(100), @SignatureId uniqueidentifier;
    SELECT @Handler = q.Handler, @SignatureId = s.SignatureId, @Fix = CASE WHEN q.HandlerKind = 'CALL' THEN N'broker.MakeAsync' ELSE N'broker.DeclareQueue' END
    FROM broker._Queues AS q
    LEFT JOIN broker._Signatures AS s ON s.QueueId = q.QueueId AND s.IsCurrent = 1
    WHERE q.QueueId = @QueueId;
    IF @Handler IS NULL RETURN;

    IF NOT EXISTS (SELECT 1 FROM broker._RunnerSettings WHERE QueueId = @QueueId)
    BEGIN
        SET @WasAltered = 1;
        BEGIN TRANSACTION;
        EXEC broker._RefreshHandler @QueueId, @FaultKind OUTPUT, @Fault OUTPUT;
        COMMIT;
        RETURN;
    END;

    -- These errors are about the call only if they name a runner, or the procedure and not a namesake that it calls.
    -- Babelfish has no number of its own for a missing permission.
    IF @ErrorNumber = 33557097 AND @ErrorMessage LIKE N'permission denied for procedure%' SET @ErrorNumber = 229;
    IF COALESCE(@ErrorNumber, 0) NOT IN (201, 229, 2812, 8144, 8145, 8146) RETURN;
    IF broker._ContainsName(@ErrorMessage, CONCAT(N'_Run_', @QueueId)) = 0 AND broker._ContainsName(@ErrorMessage, CONCAT(N'_Invoke_', @QueueId)) = 0
    BEGIN
        IF broker._ContainsName(@ErrorMessage, PARSENAME(@Handler, 1)) = 0 OR @ErrorNumber NOT IN (201, 229) RETURN;
        IF @ErrorNumber = 201 AND (SELECT COUNT(*) FROM broker._ProcedureParameters(OBJECT_ID(@Handler)))
                                = (SELECT COUNT(*) FROM broker._Parameters WHERE SignatureId = @SignatureId)
            RETURN;
    END;
    SELECT @FaultKind = CASE WHEN @ErrorNumber = 229 THEN 'MISSING_PERMISSION' ELSE 'CHANGED_PROCEDURE' END,
           @Fault = LEFT(broker._FormatString(N'Procedure {1} cannot be called: {2} Correct that, or run {3} again.', @Handler, @ErrorMessage, @Fix), 3900);
END;
