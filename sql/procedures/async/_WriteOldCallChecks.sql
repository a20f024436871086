-- Writes what runs before a call of an older signature, whose arguments are in variables named @Prefix and an ordinal.
-- A call that does not fit is errored. One whose argument may differ from the caller's is errored until an operator retries it.
CREATE OR ALTER PROCEDURE broker._WriteOldCallChecks
    @OldSignatureId     uniqueidentifier,
    @CurrentSignatureId uniqueidentifier,
    @Prefix             nvarchar(30),
    @Checks             broker.LongText OUTPUT,
    @SenderArguments    broker.LongText OUTPUT
AS
BEGIN
    DECLARE @OldName nvarchar(256), @OldType nvarchar(256), @OldDeclaration nvarchar(600), @OldDefault nvarchar(max), @Variable nvarchar(50),
            @NewName nvarchar(256), @NewType nvarchar(256), @NewDeclaration nvarchar(600), @NewDefault nvarchar(max),
            @TypeChange varchar(20), @Change nvarchar(max), @Condition nvarchar(max), @MessageColumn nvarchar(30), @NewLine nvarchar(30) = NCHAR(10) + SPACE(16);
    SELECT @Checks = N'', @SenderArguments = N'';
    DECLARE ParameterCursor CURSOR LOCAL STATIC FOR
        SELECT o.Name, o.TypeName, o.Declaration, o.DefaultText, CONCAT(@Prefix, o.Ordinal), n.Name, n.TypeName, n.Declaration, n.DefaultText
        FROM (SELECT Ordinal, Name, TypeName, Declaration, DefaultText FROM broker._Parameters WHERE SignatureId = @OldSignatureId) AS o
        FULL JOIN (SELECT Ordinal, Name, TypeName, Declaration, DefaultText FROM broker._Parameters WHERE SignatureId = @CurrentSignatureId) AS n
            ON LOWER(n.Name) = LOWER(o.Name)
        ORDER BY COALESCE(o.Ordinal, 10000 + n.Ordinal);
    OPEN ParameterCursor;
    WHILE 1 = 1
    BEGIN
        FETCH NEXT FROM ParameterCursor INTO @OldName, @OldType, @OldDeclaration, @OldDefault, @Variable, @NewName, @NewType, @NewDeclaration, @NewDefault;
        IF @@FETCH_STATUS <> 0 BREAK;
        -- Every message stores these two, even if its wrapper did not fill them.
        SET @MessageColumn = CASE broker._GetSenderExpression(@NewName, @NewType) WHEN N'SUSER_SNAME()' THEN N'@SenderLogin' WHEN N'SYSUTCDATETIME()' THEN N'@SentAt' END;
        SELECT @Change = NULL, @Condition = NULL, @TypeChange = broker._ClassifyTypeChange(@OldType, @OldDeclaration, @NewType, @NewDeclaration);

        IF @NewName IS NULL
            SET @Change = CONCAT(N'it no longer has parameter ', @OldName);
        ELSE IF @OldName IS NULL
        BEGIN
            IF @MessageColumn IS NOT NULL SET @SenderArguments = CONCAT(@SenderArguments, N', ', @NewName, N' = ', @MessageColumn);
            ELSE IF @NewDefault IS NULL SET @Change = CONCAT(N'its new parameter ', @NewName, N' has no default');
        END
        ELSE IF @TypeChange = 'INCOMPATIBLE'
            SET @Change = CONCAT(N'parameter ', @OldName, N' was ', @OldDeclaration, N' and is now ', @NewDeclaration);
        ELSE
        BEGIN
            IF @MessageColumn IS NOT NULL SET @Checks = CONCAT(@Checks, @NewLine, N'IF ', @Variable, N' IS NULL SET ', @Variable, N' = ', @MessageColumn, N';');
            IF broker._IsDefaultChanged(@OldDefault, @NewDefault) = 1
                SELECT @Change = CONCAT(N'the default of ', @OldName, N' was ', LEFT(@OldDefault, 200), N', and the call may hold it in place of the present one'),
                       @Condition = broker._WriteDefaultCondition(@Variable, @OldType, @OldDeclaration, @OldDefault);
            IF @TypeChange = 'LOSSY'
                SELECT @Change = CONCAT(N'parameter ', @OldName, N' was ', @OldDeclaration, N' and is now ', @NewDeclaration,
                                        N', so the old wrapper may have cut or rounded its value', N'; and ' + @Change),
                       @Condition = CONCAT(@Variable, N' IS NOT NULL', N' OR ' + @Condition);
        END;

        IF @Change IS NOT NULL
            SET @Checks = CONCAT(@Checks, @NewLine, N'IF COALESCE(@RetriedErrorNumber, 0) <> 51106 AND (' + @Condition + N') ',
                N'EXEC broker._Throw 51106, N''The call was made before its procedure changed: {1}. ',
                CASE WHEN @Condition IS NULL THEN N'To run it, make the procedure accept it again, then run broker.MakeAsync and broker.RetryErrored.'
                     ELSE N'To run it with the stored arguments, call broker.RetryErrored.' END, N''', ', broker._QuoteString(@Change), N';');
    END;
    CLOSE ParameterCursor;
    DEALLOCATE ParameterCursor;
END;
