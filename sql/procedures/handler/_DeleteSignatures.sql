CREATE OR ALTER PROCEDURE broker._DeleteSignatures
    @QueueId int
AS
BEGIN
    DELETE FROM broker._Parameters WHERE SignatureId IN (SELECT SignatureId FROM broker._Signatures WHERE QueueId = @QueueId);
    DELETE FROM broker._Signatures WHERE QueueId = @QueueId;
END;
