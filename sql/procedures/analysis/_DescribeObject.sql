-- Gives an object's type, name and text. The text of a table is its security predicates, and that of a synonym is a FROM clause.
CREATE OR ALTER PROCEDURE broker._DescribeObject
    @ObjectId   int,
    @ObjectType varchar(10) OUTPUT,
    @Schema     nvarchar(256) OUTPUT,
    @Name       nvarchar(600) OUTPUT,
    @Definition broker.LongText OUTPUT
AS
BEGIN
    SELECT @Schema = SCHEMA_NAME(schema_id), @Name = name,
           @ObjectType = CASE WHEN type IN ('P', 'PC', 'X', 'RF') THEN 'PROCEDURE' WHEN type IN ('TR', 'TA') THEN 'TRIGGER'
                              WHEN type IN ('FN', 'IF', 'TF', 'FS', 'FT', 'AF') THEN 'FUNCTION' WHEN type = 'V' THEN 'VIEW' WHEN type = 'U' THEN 'TABLE'
                              WHEN type = 'SN' THEN 'SYNONYM' WHEN type = 'D' THEN 'DEFAULT' ELSE 'OTHER' END
    FROM sys.objects WHERE object_id = @ObjectId;
    IF @ObjectType = 'TABLE'
        SET @Definition = (SELECT STRING_AGG(Definition, N' ') FROM broker._SecurityPredicates WHERE TableId = @ObjectId);
    ELSE IF @ObjectType = 'SYNONYM'
        SET @Definition = (SELECT N'FROM ' + base_object_name FROM sys.synonyms WHERE object_id = @ObjectId);
    ELSE IF @ObjectType = 'DEFAULT'
        SELECT @Definition = definition, @Name = OBJECT_NAME(parent_object_id) + N'.' + COL_NAME(parent_object_id, parent_column_id)
        FROM sys.default_constraints WHERE object_id = @ObjectId;
    ELSE
        SET @Definition = OBJECT_DEFINITION(@ObjectId);
END;
