-- Writes the part of a runner that decodes a call and makes it, with a branch for each signature that a call may have.
CREATE OR ALTER PROCEDURE broker._WriteCallDispatch
    @QueueId      int,
    @Columns      broker.LongText OUTPUT,
    @Declarations broker.LongText OUTPUT,
    @Call         broker.LongText OUTPUT
AS
BEGIN
    DECLARE @SignatureId uniqueidentifier, @CurrentSignatureId uniqueidentifier, @SignatureCount int = 0, @Prefix nvarchar(30), @Variables nvarchar(max),
            @ShortDecoding nvarchar(max), @LongDecoding nvarchar(max), @Arguments nvarchar(max), @Checks nvarchar(max), @SenderArguments nvarchar(max),
            @NewLine nvarchar(30) = NCHAR(10) + SPACE(20);
    SELECT @Columns = N', SignatureId, Body', @Declarations = N', @SignatureId uniqueidentifier, @Body nvarchar(max)', @Call = N'';

    DECLARE SignatureCursor CURSOR LOCAL STATIC FOR SELECT SignatureId FROM broker._Signatures WHERE QueueId = @QueueId ORDER BY IsCurrent DESC, SignatureId;
    OPEN SignatureCursor;
    FETCH NEXT FROM SignatureCursor INTO @SignatureId;
    SET @CurrentSignatureId = @SignatureId;
    WHILE @@FETCH_STATUS = 0
    BEGIN
        SET @SignatureCount = @SignatureCount + 1;
        SET @Prefix = CONCAT(N'@Argument', @SignatureCount, N'_');
        SELECT @Variables = STRING_AGG(CAST(N', ' + Variable + N' ' + WrapperType AS nvarchar(max)), N'') WITHIN GROUP (ORDER BY Ordinal),
               @ShortDecoding = STRING_AGG(@NewLine + N'SET ' + Variable + N' = ' + broker._FormatString(DecodeExpression, ShortMember, WrapperType, NULL) + N';', N'')
                                WITHIN GROUP (ORDER BY Ordinal),
               @LongDecoding = STRING_AGG(@NewLine + N'SET ' + Variable + N' = ' + broker._FormatString(DecodeExpression, LongMember, WrapperType, NULL) + N';', N'')
                               WITHIN GROUP (ORDER BY Ordinal),
               @Arguments = STRING_AGG(CAST(N', ' + Name + N' = ' + Variable AS nvarchar(max)), N'') WITHIN GROUP (ORDER BY Ordinal)
        FROM (SELECT p.Ordinal, p.Name, c.DecodeExpression, CONCAT(@Prefix, p.Ordinal) AS Variable, broker._GetWrapperType(p.TypeName, p.Declaration) AS WrapperType,
                     broker._FormatString(i.ReadShortMember, SUBSTRING(p.Name, 2, 255), NULL, NULL) AS ShortMember,
                     broker._FormatString(i.ReadLongMember, SUBSTRING(p.Name, 2, 255), NULL, NULL) AS LongMember
              FROM broker._Parameters AS p JOIN broker._TypeCodecs AS c ON c.TypeName = p.TypeName CROSS JOIN broker._InlineCode AS i
              WHERE p.SignatureId = @SignatureId) AS Described;
        IF @SignatureId <> @CurrentSignatureId
            EXEC broker._WriteOldCallChecks @SignatureId, @CurrentSignatureId, @Prefix, @Checks OUTPUT, @SenderArguments OUTPUT;

        SET @Declarations = CONCAT(@Declarations, @Variables);
        SET @Call = CONCAT(@Call, N'
                IF @SignatureId = ''', CAST(@SignatureId AS nvarchar(36)), N'''
                BEGIN', CASE WHEN @ShortDecoding = @LongDecoding THEN @ShortDecoding ELSE N'
                IF DATALENGTH(@Body) <= 4000
                BEGIN' + @ShortDecoding + N'
                END
                ELSE
                BEGIN' + @LongDecoding + N'
                END;' END, @Checks, broker._CallText(@QueueId, SUBSTRING(CONCAT(@Arguments, @SenderArguments), 2, 2000000000)), N'
                END
                ELSE');
        FETCH NEXT FROM SignatureCursor INTO @SignatureId;
    END;
    CLOSE SignatureCursor;
    DEALLOCATE SignatureCursor;
    IF @SignatureCount > 1
        SELECT @Columns = @Columns + N', RetriedErrorNumber, SenderLogin, SentAt',
               @Declarations = @Declarations + N', @RetriedErrorNumber int, @SenderLogin nvarchar(256), @SentAt datetime2';
    SET @Call = @Call + N' THROW 51106, N''The call has a signature that its queue does not know. Run broker.MakeAsync again, then broker.RetryErrored.'', 1;';
END;
