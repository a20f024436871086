-- What wrappers and runners contain in place of calls to broker._QuoteJson, broker._ReadJsonMember and broker._NextMessageId, which would slow each call.
-- JSON_VALUE is the faster way to read a member, but stops at 4,000 characters. NEXT VALUE FOR is refused under a caller's row limit.
CREATE OR ALTER VIEW broker._InlineCode
AS
SELECT N'N''"'' + STRING_ESCAPE({1}, ''json'') + N''"''' AS QuoteJson,
       N'JSON_VALUE(@Body, N''$."{1}"'')' AS ReadShortMember,
       N'(SELECT value FROM OPENJSON(@Body) WHERE [key] = N''{1}'')' AS ReadLongMember,
       N'SET ROWCOUNT 0;
        SET @broker_Identity = @@IDENTITY;
        SET @AsyncCallId = NEXT VALUE FOR broker._MessageIds;' AS AssignCallId;
