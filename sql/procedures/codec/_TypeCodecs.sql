-- Expressions that turn a value {1} into text exactly, whatever the language and date format, and text {1} back into type {2}.
-- A type without a row cannot be an argument of an async call.
CREATE OR ALTER VIEW broker._TypeCodecs
AS
SELECT CAST(TypeName AS nvarchar(256)) AS TypeName, CAST(EncodeExpression AS nvarchar(400)) AS EncodeExpression,
       CAST(COALESCE(DecodeExpression, N'CAST({1} AS {2})') AS nvarchar(400)) AS DecodeExpression
FROM (
    SELECT TypeName, EncodeExpression, DecodeExpression FROM (VALUES
        (N'nvarchar',         N'{1}', NULL),
        (N'nchar',            N'{1}', NULL),
        (N'varchar',          N'CAST({1} AS nvarchar(max))', NULL),
        (N'char',             N'CAST({1} AS nvarchar(max))', NULL),
        (N'xml',              N'CAST({1} AS nvarchar(max))', NULL),
        (N'integer',          N'CAST({1} AS nvarchar(max))', NULL),
        (N'bit',              N'CAST(CAST({1} AS int) AS nvarchar(max))', N'CAST(CAST({1} AS int) AS bit)'),
        (N'decimal',          N'CAST({1} AS nvarchar(50))', NULL),
        (N'numeric',          N'CAST({1} AS nvarchar(50))', NULL),
        (N'money',            N'CAST(CAST({1} AS decimal(19, 4)) AS nvarchar(50))', N'CAST(CAST({1} AS decimal(19, 4)) AS {2})'),
        (N'smallmoney',       N'CAST(CAST({1} AS decimal(19, 4)) AS nvarchar(50))', N'CAST(CAST({1} AS decimal(19, 4)) AS {2})'),
        (N'uniqueidentifier', N'CAST({1} AS nvarchar(50))', NULL),
        (N'date',             N'CAST({1} AS nvarchar(50))', NULL),
        (N'time',             N'CAST({1} AS nvarchar(50))', NULL),
        (N'datetime2',        N'CAST({1} AS nvarchar(50))', NULL),
        (N'datetimeoffset',   N'CAST({1} AS nvarchar(50))', NULL),
        (N'datetime',         N'CAST(CAST({1} AS datetime2(3)) AS nvarchar(50))', N'CAST(CAST({1} AS datetime2(3)) AS {2})'),
        (N'smalldatetime',    N'CAST(CAST({1} AS datetime2(3)) AS nvarchar(50))', N'CAST(CAST({1} AS datetime2(3)) AS {2})')
    ) AS Portable (TypeName, EncodeExpression, DecodeExpression)
    UNION ALL
    SELECT TypeName, EncodeExpression, DecodeExpression FROM broker._EngineTypeCodecs
) AS Codecs;
