-- How a SESSION_CONTEXT value of each base type is declared when it is encoded or restored. {1} stands for a decimal's scale.
CREATE OR ALTER VIEW broker._ContextTypes
AS
SELECT CAST(t.BaseType AS nvarchar(128)) AS BaseType, CAST(COALESCE(t.Declaration, t.BaseType) AS nvarchar(128)) AS Declaration, c.EncodeExpression, c.DecodeExpression
FROM (VALUES (N'bit', NULL), (N'tinyint', NULL), (N'smallint', NULL), (N'decimal', N'decimal(38, {1})'), (N'numeric', N'numeric(38, {1})'),
             (N'money', NULL), (N'smallmoney', NULL), (N'float', NULL), (N'real', NULL),
             (N'date', NULL), (N'time', NULL), (N'datetime', NULL), (N'smalldatetime', NULL), (N'datetime2', NULL), (N'datetimeoffset', NULL),
             (N'char', N'varchar(8000)'), (N'varchar', N'varchar(8000)'), (N'binary', N'varbinary(8000)'), (N'varbinary', N'varbinary(8000)')) AS t (BaseType, Declaration)
JOIN broker._TypeCodecs AS c ON c.TypeName = CASE WHEN t.BaseType IN (N'tinyint', N'smallint') THEN N'integer' ELSE t.BaseType END;
