CREATE OR ALTER FUNCTION broker._DescribeHazard (@Kind varchar(30), @ModuleName nvarchar(600), @Line int, @Detail nvarchar(1000))
RETURNS nvarchar(1000)
AS
BEGIN
    RETURN CONCAT(@ModuleName, N' ', broker._FormatString((SELECT Description FROM broker._Hazards WHERE Kind = @Kind), SUBSTRING(@Detail, 1, 200), NULL, NULL),
                  CASE WHEN @Line IS NOT NULL THEN CONCAT(N' (line ', @Line, N')') END, N'.');
END;
