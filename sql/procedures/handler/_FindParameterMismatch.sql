-- Says why values bound under one signature cannot be passed to a procedure as it is now, or gives NULL.
CREATE OR ALTER FUNCTION broker._FindParameterMismatch (@SignatureId uniqueidentifier, @ObjectId int)
RETURNS nvarchar(1000)
AS
BEGIN
    DECLARE @Kind varchar(10) = (SELECT q.HandlerKind FROM broker._Signatures AS s WITH (NOLOCK)
                                 JOIN broker._Queues AS q WITH (NOLOCK) ON q.QueueId = s.QueueId WHERE s.SignatureId = @SignatureId);
    RETURN (SELECT TOP (1) CASE WHEN p.Name IS NULL THEN CONCAT(N'it no longer has parameter ', b.Name)
                                ELSE CONCAT(N'parameter ', b.Name, N' was ', b.Declaration, N' and is now ', p.Declaration) END
            FROM broker._Parameters AS b
            LEFT JOIN broker._ProcedureParameters(@ObjectId) AS p ON LOWER(p.Name) = LOWER(b.Name)
            WHERE b.SignatureId = @SignatureId
              -- Babelfish hides a table type's name from the activator.
              AND CASE WHEN p.Declaration = b.Declaration OR (p.TypeName = b.TypeName AND p.Capacity >= b.Capacity)
                         OR (@Kind = 'CALL' AND broker._ClassifyTypeChange(b.TypeName, b.Declaration, p.TypeName, p.Declaration) = 'COMPATIBLE')
                         OR (b.UnsupportedReason = N'table-valued' AND p.UserTypeId = b.UserTypeId) THEN 1 ELSE 0 END = 0
            ORDER BY b.Ordinal);
END;
