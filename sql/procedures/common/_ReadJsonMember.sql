-- Gives member @Name of a JSON object, at any length. A nested object comes as JSON.
CREATE OR ALTER FUNCTION broker._ReadJsonMember (@Json nvarchar(max), @Name nvarchar(256))
RETURNS nvarchar(max)
AS
BEGIN
    RETURN (SELECT TOP (1) value FROM OPENJSON(@Json) WHERE [key] = @Name COLLATE Latin1_General_BIN2);
END;
