-- The findings of an async procedure's analysis that no sender parameter answers.
CREATE OR ALTER VIEW broker._UnresolvedFindings
AS
SELECT f.QueueId, f.Kind, f.Detail, f.SenderParameter, CONCAT(f.Detail, N' in ', f.ModuleName, N', line ' + CAST(f.Line AS nvarchar(10))) AS Location
FROM broker._HandlerFindings AS f
WHERE NOT EXISTS (SELECT 1 FROM broker._Signatures AS s JOIN broker._Parameters AS p ON p.SignatureId = s.SignatureId
                  WHERE s.QueueId = f.QueueId AND s.IsCurrent = 1 AND LOWER(p.Name) = LOWER(f.SenderParameter)
                    AND broker._GetSenderExpression(p.Name, p.TypeName) IS NOT NULL);
