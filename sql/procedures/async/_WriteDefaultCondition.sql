-- A condition that is true if @Variable may hold the default @DefaultText.
CREATE OR ALTER FUNCTION broker._WriteDefaultCondition (@Variable nvarchar(50), @TypeName nvarchar(256), @Declaration nvarchar(600), @DefaultText nvarchar(max))
RETURNS nvarchar(max)
AS
BEGIN
    DECLARE @Expression nvarchar(max) = broker._GetDefaultExpression(@DefaultText);
    RETURN CASE WHEN @Expression = N'NULL' THEN @Variable + N' IS NULL'
                -- These types have no equality, and a function's value at the time of the call is unknown.
                WHEN @TypeName IN (N'xml', N'geometry', N'geography') OR LEFT(@Expression, 1) = N'@' OR RIGHT(@Expression, 1) = N')' THEN N'1 = 1'
                ELSE CONCAT(@Variable, N' = CAST(', @Expression, N' AS ', broker._GetWrapperType(@TypeName, @Declaration), N')') END;
END;
