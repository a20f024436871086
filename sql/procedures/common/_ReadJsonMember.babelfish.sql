-- Babelfish's JSON functions leave quotes escaped.
CREATE OR ALTER FUNCTION broker._ReadJsonMember (@Json nvarchar(max), @Name nvarchar(256))
RETURNS nvarchar(max)
AS
BEGIN
    RETURN CAST(pg_catalog.json_object_field_text(CAST(CAST(@Json AS text) AS pg_catalog.json), CAST(@Name AS text)) AS nvarchar(max));
END;
