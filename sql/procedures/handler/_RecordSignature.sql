-- Records a procedure's parameters as they are now, under a signature that is not yet the current one.
CREATE OR ALTER PROCEDURE broker._RecordSignature
    @QueueId     int,
    @Handler     nvarchar(600),
    @SignatureId uniqueidentifier OUTPUT
AS
BEGIN
    DECLARE @ObjectId int = OBJECT_ID(@Handler);
    SET @SignatureId = NEWID();
    INSERT INTO broker._Signatures (SignatureId, QueueId, IsCurrent) VALUES (@SignatureId, @QueueId, 0);
    INSERT INTO broker._Parameters (SignatureId, Ordinal, Name, TypeName, Declaration, Capacity, UnsupportedReason, UserTypeId)
    SELECT @SignatureId, Ordinal, Name, TypeName, Declaration, Capacity,
           CASE WHEN IsTable = 1 THEN N'table-valued' WHEN IsOutput = 1 THEN N'an OUTPUT parameter' WHEN IsEncrypted = 1 THEN N'encrypted' END, UserTypeId
    FROM broker._ProcedureParameters(@ObjectId);
END;
