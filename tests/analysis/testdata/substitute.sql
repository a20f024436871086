-- Lets a test give an object a text that the engine would refuse. broker._DescribeStoredObject is a copy of the installed procedure.
CREATE TABLE dbo.SubstituteTexts (ObjectId int NOT NULL, Definition nvarchar(max) NULL);
DROP PROCEDURE broker._DescribeObject;
GO
CREATE PROCEDURE broker._DescribeObject
    @ObjectId   int,
    @ObjectType varchar(10) OUTPUT,
    @Schema     nvarchar(256) OUTPUT,
    @Name       nvarchar(600) OUTPUT,
    @Definition broker.LongText OUTPUT
AS
BEGIN
    EXEC broker._DescribeStoredObject @ObjectId, @ObjectType OUTPUT, @Schema OUTPUT, @Name OUTPUT, @Definition OUTPUT;
    IF EXISTS (SELECT 1 FROM dbo.SubstituteTexts WHERE ObjectId = @ObjectId)
        SET @Definition = (SELECT Definition FROM dbo.SubstituteTexts WHERE ObjectId = @ObjectId);
END;
