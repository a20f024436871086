-- Gives NULL for a system object. SQL Server resolves names such as dbo.sysobjects and sys.sp_who to negative ids, which sys.objects does not list.
CREATE OR ALTER FUNCTION broker._FindObjectId (@QuotedName nvarchar(600))
RETURNS int
AS
BEGIN
    RETURN CASE WHEN OBJECT_ID(@QuotedName) > 0 THEN OBJECT_ID(@QuotedName) END;
END;
