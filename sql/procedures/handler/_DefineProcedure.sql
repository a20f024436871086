-- Creates a generated procedure, or alters it, which keeps its grants.
CREATE OR ALTER PROCEDURE broker._DefineProcedure
    @QuotedName nvarchar(700),
    @Text       nvarchar(max) -- Starts with CREATE.
AS
BEGIN
    IF OBJECT_ID(@QuotedName) IS NOT NULL SET @Text = N'ALTER' + SUBSTRING(@Text, 7, 2000000000);
    EXEC (@Text);
END;
