-- Gives a statement's kind of step. @Text is its tokens in upper case, each followed by a space, without parentheses and the contents of strings.
CREATE OR ALTER PROCEDURE broker._ClassifyStatement
    @Text   nvarchar(1000),
    @Kind   varchar(30) OUTPUT,
    @Detail nvarchar(1000) OUTPUT
AS
BEGIN
    DECLARE @First nvarchar(1000) = SUBSTRING(@Text, 1, CHARINDEX(N' ', @Text) - 1), @Rest nvarchar(1000) = SUBSTRING(@Text, CHARINDEX(N' ', @Text) + 1, 1000);
    DECLARE @Second nvarchar(1000) = SUBSTRING(@Rest, 1, CHARINDEX(N' ', @Rest + N' ') - 1);
    SELECT @Kind = 'OTHER', @Detail = @First;

    IF @First = N'IF'
    BEGIN
        -- A guard tests only whether a transaction is open. It is marked with DOOMED if it can be false for a healthy one.
        SET @Detail = REPLACE(REPLACE(REPLACE(@Rest COLLATE Latin1_General_BIN2, N' ', N''), N'!=', N'<>'), N'>=1', N'>0');
        SET @Kind = CASE WHEN @Detail IN (N'ERROR_NUMBERISNULL', N'ERROR_MESSAGEISNULL') THEN 'IF_NO_ERROR' ELSE 'IF' END;
        IF NOT EXISTS (SELECT 1 FROM STRING_SPLIT(REPLACE(REPLACE(@Detail COLLATE Latin1_General_BIN2, N'AND', N'|'), N'OR', N'|'), N'|')
                       WHERE value NOT IN (N'@@TRANCOUNT>0', N'@@TRANCOUNT<>0', N'0<@@TRANCOUNT', N'XACT_STATE<>0', N'0<>XACT_STATE', N'XACT_STATE=1',
                                           N'XACT_STATE=-1', N'XACT_STATEIN1,-1', N'XACT_STATEIN-1,1'))
            SELECT @Kind = 'GUARD', @Detail = CASE WHEN CHARINDEX(N'=-1', @Detail) > 0 THEN N'DOOMED' END;
    END
    ELSE IF @First IN (N'BEGIN', N'END')
        SELECT @Kind = CASE WHEN @Second IN (N'TRY', N'CATCH') THEN CONCAT(@First, N'_', @Second)
                            WHEN @Second IN (N'TRAN', N'TRANSACTION') THEN 'BEGIN_TRANSACTION'
                            WHEN @Second IN (N'DIALOG', N'CONVERSATION') THEN 'WRITE'
                            WHEN @Second IN (N'DISTRIBUTED', N'ATOMIC') THEN 'NONTRANSACTIONAL' ELSE @First END, @Detail = RTRIM(@First + N' ' + @Second);
    ELSE IF @First IN (N'ELSE', N'WHILE', N'COMMIT', N'THROW', N'PRINT', N'BREAK', N'CONTINUE')
        SET @Kind = @First;
    ELSE IF @First = N'ROLLBACK'
        SET @Kind = CASE WHEN @Rest IN (N'', N'TRAN', N'TRANSACTION', N'WORK') THEN 'ROLLBACK' ELSE 'TRANSACTION_CONTROL' END;
    ELSE IF @First = N'RETURN'
        SET @Kind = CASE WHEN @Rest IN (N'', N'0') THEN 'RETURN'
                         WHEN @Second = N'-' AND TRY_CAST(RTRIM(SUBSTRING(@Rest, 3, 20)) AS int) IS NOT NULL THEN 'RETURN_NEGATIVE' ELSE 'RETURN_VALUE' END;
    ELSE IF @First = N'RAISERROR'
    BEGIN
        SET @Rest = SUBSTRING(@Rest, CHARINDEX(N',', @Rest) + 2, 1000);
        DECLARE @Severity int = TRY_CAST(NULLIF(SUBSTRING(@Rest, 1, CHARINDEX(N' ', @Rest + N' ') - 1), N'-') AS int);
        SET @Kind = CASE WHEN @Rest LIKE N'% WITH% LOG %' THEN 'NONTRANSACTIONAL' WHEN @Severity <= 10 THEN 'PRINT' WHEN @Severity > 10 THEN 'RAISERROR'
                         ELSE 'RAISERROR_VARIABLE' END;
        IF @Kind = 'NONTRANSACTIONAL' SET @Detail = N'RAISERROR WITH LOG';
    END
    ELSE IF @First = N'SET'
    BEGIN
        IF @Second IN (N'CONTEXT_INFO', N'IDENTITY_INSERT') SET @Kind = 'SESSION';
        -- Babelfish cannot change the isolation level in a transaction, and SQL Server cannot change it to SNAPSHOT.
        ELSE IF @Second IN (N'TRAN', N'TRANSACTION')
            SELECT @Kind = CASE WHEN @Rest LIKE N'% SNAPSHOT %' OR (broker._IsBabelfish() = 1 AND @Rest NOT LIKE N'% READ COMMITTED %') THEN 'NONTRANSACTIONAL' ELSE 'PRINT' END,
                   @Detail = RTRIM(@Text);
        ELSE IF UNICODE(@Second) <> 64
            SELECT @Kind = CASE WHEN (@Rest LIKE N'%IMPLICIT_TRANSACTIONS %' OR @Rest LIKE N'%ANSI_DEFAULTS %') AND @Rest LIKE N'% ON %' THEN 'TRANSACTION_CONTROL' ELSE 'PRINT' END,
                   @Detail = RTRIM(@Text);
    END
    ELSE IF @First = N'DECLARE'
    BEGIN
        IF UNICODE(@Second) <> 64 AND @Rest NOT LIKE N'% CURSOR LOCAL %' SELECT @Kind = 'GLOBAL_CURSOR', @Detail = REPLACE(@Second, N'[', N'');
    END
    ELSE IF @First = N'DEALLOCATE'
        SELECT @Kind = 'DEALLOCATE', @Detail = RTRIM(REPLACE(CASE @Second WHEN N'GLOBAL' THEN SUBSTRING(@Rest, 8, 1000) ELSE @Second END, N'[', N''));
    ELSE IF @First IN (N'EXEC', N'EXECUTE')
    BEGIN
        IF @Second = N'AS' SET @Kind = 'SESSION';
        -- The owner of a lock is the third argument, and is the transaction by default.
        ELSE IF @Rest LIKE N'%SP_GETAPPLOCK %' OR @Rest LIKE N'%SP_RELEASEAPPLOCK %'
            SET @Kind = CASE WHEN @Rest LIKE N'%''TRANSACTION %' OR (@Rest NOT LIKE N'%@LOCKOWNER %' AND @Rest NOT LIKE N'%''SESSION %'
                                                                   AND (@Rest LIKE N'%@LOCKMODE = %' OR @Rest NOT LIKE N'%,%,%'))
                             THEN 'TRANSACTION_LOCK' ELSE 'SESSION_LOCK' END;
    END
    ELSE IF @First IN (N'CREATE', N'ALTER', N'DROP', N'TRUNCATE')
    BEGIN
        SET @Rest = REPLACE(REPLACE(@Rest, N'[', N''), N'IF EXISTS ', N'');
        IF NOT (@Rest LIKE N'TABLE #%' OR (@Second <> N'TABLE' AND @Rest LIKE N'%INDEX % ON #%'))
            SELECT @Kind = CASE @First WHEN N'TRUNCATE' THEN 'WRITE' ELSE 'DEFINITION' END, @Detail = @First + N' ' + @Second;
    END
    ELSE
        SET @Kind = CASE WHEN @First IN (N'SEND', N'RECEIVE', N'MOVE', N'GET', N'WRITETEXT', N'UPDATETEXT') THEN 'WRITE'
                         WHEN @First IN (N'GRANT', N'DENY', N'REVOKE', N'ENABLE', N'DISABLE', N'ADD') THEN 'DEFINITION'
                         WHEN @First IN (N'BACKUP', N'RESTORE', N'DBCC', N'KILL', N'SHUTDOWN', N'RECONFIGURE', N'CHECKPOINT', N'BULK') THEN 'NONTRANSACTIONAL'
                         WHEN @First = N'SETUSER' OR (@First = N'OPEN' AND @Second IN (N'SYMMETRIC', N'MASTER')) THEN 'SESSION'
                         WHEN @First = N'SAVE' THEN 'TRANSACTION_CONTROL' WHEN @First = N'GOTO' THEN 'UNSUPPORTED' ELSE 'OTHER' END;
END;
