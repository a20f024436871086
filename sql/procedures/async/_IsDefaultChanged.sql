-- Whether a wrapper that sends default @OldText for an omitted argument differs from a procedure whose default is @NewText.
CREATE OR ALTER FUNCTION broker._IsDefaultChanged (@OldText nvarchar(max), @NewText nvarchar(max))
RETURNS bit
AS
BEGIN
    IF @OldText IS NULL RETURN 0;
    RETURN CASE WHEN broker._GetDefaultExpression(@OldText) COLLATE Latin1_General_BIN2 = broker._GetDefaultExpression(@NewText) THEN 0 ELSE 1 END;
END;
