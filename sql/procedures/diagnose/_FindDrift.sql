-- Says how an async wrapper differs from the one that broker.MakeAsync would write now, or gives NULL.
CREATE OR ALTER PROCEDURE broker._FindDrift
    @Handler     nvarchar(600),
    @SignatureId uniqueidentifier,
    @Drift       nvarchar(1000) OUTPUT
AS
BEGIN
    DECLARE @ObjectId int = OBJECT_ID(@Handler), @WrapperId int = OBJECT_ID(broker._WrapperName(@Handler)), @Ordinal int = 1,
            @Name nvarchar(max), @Default nvarchar(max);
    IF @WrapperId IS NULL
        SET @Drift = N'the wrapper does not exist';
    ELSE
        SET @Drift = (SELECT TOP (1) broker._FormatString(N'it lacks parameter {1} {2} at position {3}', p.Name, p.Declaration, p.Ordinal)
                      FROM broker._ProcedureParameters(@ObjectId) AS p
                      LEFT JOIN broker._ProcedureParameters(@WrapperId) AS w
                          ON w.Ordinal = p.Ordinal AND LOWER(w.Name) = LOWER(p.Name)
                         AND broker._GetWrapperType(w.TypeName, w.Declaration) = broker._GetWrapperType(p.TypeName, p.Declaration)
                      WHERE w.Ordinal IS NULL ORDER BY p.Ordinal);

    DECLARE @Definition nvarchar(max) = (SELECT definition FROM sys.sql_modules WHERE object_id = @ObjectId),
            @Count int = (SELECT COUNT(*) FROM broker._Parameters WITH (NOLOCK) WHERE SignatureId = @SignatureId);
    DECLARE @Tokens nvarchar(max) = broker._ScanTokens(@Definition, 1);
    WHILE @Drift IS NULL AND @Definition IS NOT NULL AND @Ordinal <= @Count
    BEGIN
        EXEC broker._ReadParameter @Tokens OUTPUT, @Name OUTPUT, @Default OUTPUT;
        IF EXISTS (SELECT 1 FROM broker._Parameters WITH (NOLOCK) WHERE SignatureId = @SignatureId AND Ordinal = @Ordinal
                   AND COALESCE(DefaultText, N'') COLLATE Latin1_General_BIN2 <> COALESCE(@Default, N''))
            SET @Drift = broker._FormatString(N'parameter {1} has another default', @Name, NULL, NULL);
        SET @Ordinal = @Ordinal + 1;
    END;
END;
