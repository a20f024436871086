-- Whether a name stands in a text as a whole word, in any letter case.
CREATE OR ALTER FUNCTION broker._ContainsName (@Text nvarchar(4000), @Name nvarchar(256))
RETURNS bit
AS
BEGIN
    DECLARE @Padded nvarchar(max) = N' ' + LOWER(@Text) + N' ', @At int = 0;
    WHILE 1 = 1
    BEGIN
        SET @At = CHARINDEX(LOWER(@Name), @Padded, @At + 1);
        IF COALESCE(@At, 0) = 0 BREAK;
        IF SUBSTRING(@Padded, @At - 1, 1) IN (N' ', N'''', N'"', N'.', N'[') AND SUBSTRING(@Padded, @At + LEN(@Name), 1) IN (N' ', N'''', N'"', N'.', N']', N'(')
            RETURN 1;
    END;
    RETURN 0;
END;
