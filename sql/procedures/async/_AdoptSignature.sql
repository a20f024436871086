-- Makes the parameters recorded under @SourceSignatureId the queue's current signature. Its id is a hash of the procedure's name
-- and parameters, so one declaration gives the same wrapper in every database, and running a migration again adds nothing.
CREATE OR ALTER PROCEDURE broker._AdoptSignature
    @QueueId           int,
    @SourceSignatureId uniqueidentifier,
    @SignatureId       uniqueidentifier OUTPUT
AS
BEGIN
    SET @SignatureId = broker._HashText(CONCAT((SELECT Handler FROM broker._Queues WHERE QueueId = @QueueId),
        (SELECT STRING_AGG(CAST(CONCAT(N' ', Name, N' ', Declaration, N' = ' + DefaultText) AS nvarchar(max)), N',') WITHIN GROUP (ORDER BY Ordinal)
         FROM broker._Parameters WHERE SignatureId = @SourceSignatureId)));
    IF NOT EXISTS (SELECT 1 FROM broker._Signatures WHERE SignatureId = @SignatureId)
    BEGIN
        INSERT INTO broker._Signatures (SignatureId, QueueId, IsCurrent) VALUES (@SignatureId, @QueueId, 0);
        INSERT INTO broker._Parameters (SignatureId, Ordinal, Name, TypeName, Declaration, Capacity, UserTypeId, DefaultText)
        SELECT @SignatureId, Ordinal, Name, TypeName, Declaration, Capacity, UserTypeId, DefaultText FROM broker._Parameters WHERE SignatureId = @SourceSignatureId;
    END;
    UPDATE broker._Signatures SET IsCurrent = CASE WHEN SignatureId = @SignatureId THEN 1 ELSE 0 END WHERE QueueId = @QueueId;
END;
