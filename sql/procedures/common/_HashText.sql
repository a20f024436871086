-- The first 128 bits of the SHA-256 of @Text.
CREATE OR ALTER FUNCTION broker._HashText (@Text nvarchar(max))
RETURNS uniqueidentifier
AS
BEGIN
    RETURN CAST(CAST(HASHBYTES('SHA2_256', @Text) AS binary(16)) AS uniqueidentifier);
END;
