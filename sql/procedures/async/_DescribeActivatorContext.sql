-- Says which values the procedure of @QueueId would read from the activator's session in place of its caller's, with the edit to make. NULL if none.
CREATE OR ALTER FUNCTION broker._DescribeActivatorContext (@QueueId int)
RETURNS nvarchar(4000)
AS
BEGIN
    DECLARE @Handler nvarchar(600) = (SELECT Handler FROM broker._Queues WHERE QueueId = @QueueId AND AllowActivatorContext = 0),
            @Location nvarchar(max), @Declarations nvarchar(max), @Replacements nvarchar(max);
    SELECT @Location = MIN(f.Location),
           @Declarations = STRING_AGG(CAST(CONCAT(p.Name, N' ', p.Declaration, N' = NULL') AS nvarchar(max)), N', ') WITHIN GROUP (ORDER BY p.Name),
           @Replacements = STRING_AGG(CAST(CONCAT(N'COALESCE(', p.Name, N', ', f.Detail, N')') AS nvarchar(max)), N', ') WITHIN GROUP (ORDER BY p.Name)
    FROM (SELECT SenderParameter, MIN(Detail) AS Detail, MIN(Location) AS Location FROM broker._UnresolvedFindings
          WHERE QueueId = @QueueId AND Kind = 'ACTIVATOR_CONTEXT' GROUP BY SenderParameter) AS f
    JOIN broker._SenderParameters AS p ON p.Name = f.SenderParameter;
    IF @Handler IS NULL OR @Location IS NULL RETURN NULL;
    RETURN LEFT(CONCAT(N'Procedure ', @Handler, N' would read the activator''s value in place of its caller''s: ', @Location, N'. Add to its parameters: ', @Declarations,
        N'. Then use ', @Replacements, N', passing the value to a callee or to a column that has it as a default, and run broker.MakeAsync. ',
        N'To accept the activator''s values, pass @AllowActivatorContext = 1.'), 2000);
END;
