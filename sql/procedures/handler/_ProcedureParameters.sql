-- A procedure's parameters, with alias types resolved and obsolete types replaced by their successors.
-- A table type's system type is 243, or 0 on Babelfish; that of a CLR type is 240.
CREATE OR ALTER FUNCTION broker._ProcedureParameters (@ObjectId int)
RETURNS TABLE
AS
RETURN
    SELECT Ordinal, Name, UserTypeId, IsOutput, IsTable, IsEncrypted,
           CAST(CASE WHEN Base IN (N'tinyint', N'smallint', N'int', N'bigint') THEN N'integer' ELSE Base END AS nvarchar(256)) AS TypeName,
           CAST(CASE WHEN Base IN (N'varchar', N'nvarchar', N'varbinary') AND Bytes = -1 THEN CONCAT(Base, N'(max)')
                     WHEN Base IN (N'char', N'varchar', N'binary', N'varbinary') THEN CONCAT(Base, N'(', Bytes, N')')
                     WHEN Base IN (N'nchar', N'nvarchar') THEN CONCAT(Base, N'(', Bytes / 2, N')')
                     WHEN Base IN (N'decimal', N'numeric') THEN CONCAT(Base, N'(', Digits, N', ', Scale, N')')
                     WHEN Base IN (N'time', N'datetime2', N'datetimeoffset') THEN CONCAT(Base, N'(', Scale, N')')
                     ELSE Base END AS nvarchar(600)) AS Declaration,
           CASE WHEN Base IN (N'varchar', N'nvarchar', N'varbinary', N'tinyint', N'smallint', N'int', N'bigint')
                THEN CASE WHEN Bytes = -1 THEN 2147483647 ELSE Bytes END END AS Capacity
    FROM (SELECT Ordinal, Name, UserTypeId, IsOutput, IsTable, IsEncrypted, Digits, Scale,
                 CASE Type WHEN N'sysname' THEN N'nvarchar' WHEN N'ntext' THEN N'nvarchar' WHEN N'text' THEN N'varchar'
                           WHEN N'image' THEN N'varbinary' WHEN N'timestamp' THEN N'binary' WHEN N'rowversion' THEN N'binary' ELSE Type END AS Base,
                 CASE WHEN Type IN (N'ntext', N'text', N'image') THEN -1 ELSE Bytes END AS Bytes
          FROM (SELECT p.parameter_id AS Ordinal, CAST(p.name AS nvarchar(256)) COLLATE DATABASE_DEFAULT AS Name, p.user_type_id AS UserTypeId,
                       p.is_output AS IsOutput, CASE WHEN p.system_type_id IN (0, 243) THEN 1 ELSE 0 END AS IsTable,
                       CASE WHEN p.encryption_type IS NULL THEN 0 ELSE 1 END AS IsEncrypted,
                       CAST(p.max_length AS int) AS Bytes, CAST(p.precision AS int) AS Digits, CAST(p.scale AS int) AS Scale,
                       CAST(TYPE_NAME(CASE WHEN p.system_type_id IN (0, 240, 243) THEN p.user_type_id ELSE p.system_type_id END)
                            AS nvarchar(256)) COLLATE DATABASE_DEFAULT AS Type
                FROM broker._CatalogParameters AS p
                WHERE p.object_id = @ObjectId AND p.parameter_id > 0) AS Declared) AS Resolved;
