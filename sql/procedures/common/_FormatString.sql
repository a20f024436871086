-- Puts values in place of {1}, {2} and {3}. A value that itself contains a placeholder stays as it is.
CREATE OR ALTER FUNCTION broker._FormatString (@Template nvarchar(max), @First nvarchar(max), @Second nvarchar(max), @Third nvarchar(max))
RETURNS nvarchar(max)
AS
BEGIN
    DECLARE @Text nvarchar(max) = N'', @At int = CHARINDEX(N'{', @Template);
    WHILE @At > 0
    BEGIN
        SET @Text = @Text + LEFT(@Template, @At - 1) + COALESCE(
            CASE SUBSTRING(@Template, @At + 1, 1) WHEN N'1' THEN @First WHEN N'2' THEN @Second ELSE @Third END, N'NULL');
        SET @Template = SUBSTRING(@Template, @At + 3, 100000);
        SET @At = CHARINDEX(N'{', @Template);
    END;
    RETURN @Text + @Template;
END;
