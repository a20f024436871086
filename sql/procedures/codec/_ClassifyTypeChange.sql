-- Says what a change of a parameter's type means for arguments that went through the old wrapper.
-- COMPATIBLE: they are whole. LOSSY: they fit, but the wrapper may have cut or rounded them. INCOMPATIBLE: they may not fit.
CREATE OR ALTER FUNCTION broker._ClassifyTypeChange (@OldType nvarchar(256), @OldDeclaration nvarchar(600), @NewType nvarchar(256), @NewDeclaration nvarchar(600))
RETURNS varchar(20)
AS
BEGIN
    IF @OldDeclaration = @NewDeclaration RETURN 'COMPATIBLE';
    DECLARE @SizeIncrease int = broker._GetTypeSize(@NewDeclaration) - broker._GetTypeSize(@OldDeclaration),
            @ScaleIncrease int = broker._GetTypeScale(@NewDeclaration) - broker._GetTypeScale(@OldDeclaration);
    RETURN CASE
        WHEN @SizeIncrease < 0 THEN 'INCOMPATIBLE'
        WHEN broker._GetWrapperType(@OldType, @OldDeclaration) = broker._GetWrapperType(@NewType, @NewDeclaration) THEN 'COMPATIBLE'
        WHEN (@OldType IN (N'varchar', N'char') AND @NewType IN (N'nvarchar', N'nchar'))
          OR (@OldType = N'binary' AND @NewType IN (N'binary', N'varbinary'))
          OR (@OldType = N'real' AND @NewType = N'float')
          OR (@OldType = N'bit' AND @NewType = N'integer')
          OR (@OldType IN (N'integer', N'decimal', N'numeric', N'smallmoney', N'money') AND @NewType IN (N'decimal', N'numeric', N'money')
              AND @ScaleIncrease BETWEEN 0 AND @SizeIncrease)
          OR (@OldType IN (N'date', N'smalldatetime') AND @NewType = N'datetime')
          OR (@OldType IN (N'date', N'smalldatetime', N'datetime', N'datetime2') AND @NewType IN (N'datetime2', N'datetimeoffset')) THEN 'LOSSY'
        ELSE 'INCOMPATIBLE' END;
END;
