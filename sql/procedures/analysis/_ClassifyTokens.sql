-- Gives each token its class and its neighbours. Word is the token in upper case; for a string it is only the quote.
CREATE OR ALTER FUNCTION broker._ClassifyTokens (@Tokens nvarchar(max))
RETURNS TABLE
AS
RETURN
    SELECT Ordinal, Line, Token, Word, PreviousWord, NextWord, SecondNextWord,
           CAST(CASE WHEN Code = 39 THEN 'STRING'
                WHEN Code IN (34, 91) THEN 'NAME'
                WHEN Code BETWEEN 48 AND 57 THEN 'NUMBER'
                WHEN Code NOT IN (35, 36, 64, 95) AND Code NOT BETWEEN 65 AND 90 AND Code < 128 THEN 'SYMBOL'
                WHEN PreviousWord = N'.' AND UNICODE(SecondPreviousWord) NOT BETWEEN 48 AND 57 THEN 'NAME'
                WHEN Word = N'USER' AND PreviousWord IN (N'AS', N'CREATE', N'ALTER', N'DROP') THEN 'NAME'
                WHEN Word IN (N'@@TRANCOUNT', N'@@ERROR') OR (NextWord = N'(' AND Word IN (N'XACT_STATE', N'CURRENT_TRANSACTION_ID')) THEN 'TRANSACTION_STATE'
                WHEN (CASE WHEN NextWord = N'(' AND SecondNextWord = N')' THEN Word + N'()' ELSE Word END) COLLATE Latin1_General_BIN2
                     IN (SELECT (Name + Suffix) COLLATE Latin1_General_BIN2 FROM broker._ContextFunctions) THEN 'CONTEXT_FUNCTION'
                WHEN Code = 64 THEN 'VARIABLE'
                WHEN Word IN (N'IF', N'ELSE', N'WHILE', N'BEGIN', N'END', N'BREAK', N'CONTINUE', N'GOTO', N'RETURN', N'RAISERROR', N'PRINT', N'WAITFOR',
                              N'SELECT', N'INSERT', N'UPDATE', N'DELETE', N'MERGE', N'TRUNCATE', N'SET', N'DECLARE', N'EXEC', N'EXECUTE', N'COMMIT', N'ROLLBACK',
                              N'SAVE', N'OPEN', N'CLOSE', N'FETCH', N'DEALLOCATE', N'CREATE', N'ALTER', N'DROP', N'GRANT', N'DENY', N'REVOKE', N'BACKUP',
                              N'RESTORE', N'DBCC', N'KILL', N'SHUTDOWN', N'RECONFIGURE', N'CHECKPOINT', N'BULK', N'SETUSER', N'REVERT', N'READTEXT',
                              N'WRITETEXT', N'UPDATETEXT')
                  -- The others are not reserved, or also occur inside statements.
                  OR (Word = N'THROW' AND PreviousWord NOT IN (N'TRAN', N'TRANSACTION')
                      AND (UNICODE(NextWord) BETWEEN 48 AND 57 OR UNICODE(NextWord) = 64 OR NextWord IN (N';', N'END', N'ELSE')))
                  OR (Word = N'WITH' AND SecondNextWord IN (N'AS', N'(') AND NextWord NOT IN (N'(', N'TIES') AND PreviousWord <> N'FOR')
                  OR (Word IN (N'ENABLE', N'DISABLE', N'SEND', N'MOVE', N'GET', N'ADD') AND (NextWord IN (N'TRIGGER', N'CONVERSATION', N'SIGNATURE') OR SecondNextWord = N'CONVERSATION'))
                  OR (Word = N'RECEIVE' AND PreviousWord IN (N';', N'(', N'BEGIN', N'TRY', N'AS') AND NextWord NOT IN (N',', N')', N'FROM')) THEN 'STATEMENT'
                WHEN Word IN (N'CASE', N'FROM', N'JOIN', N'APPLY', N'USING', N'INTO', N'VALUES', N'DEFAULT', N'TOP', N'PERCENT', N'AS', N'WHERE', N'ORDER', N'GROUP')
                  OR (NextWord = N'(' AND Word IN (N'SESSION_CONTEXT', N'OPENQUERY', N'OPENROWSET', N'OPENDATASOURCE')) THEN 'KEYWORD'
                ELSE 'NAME' END AS varchar(20)) AS Class
    FROM (SELECT Ordinal, Line, Token, Word, UNICODE(Word) AS Code,
                 LAG(Word, 1, N';') OVER (ORDER BY Ordinal) AS PreviousWord, LAG(Word, 2, N';') OVER (ORDER BY Ordinal) AS SecondPreviousWord,
                 LEAD(Word, 1, N';') OVER (ORDER BY Ordinal) AS NextWord, LEAD(Word, 2, N';') OVER (ORDER BY Ordinal) AS SecondNextWord
          FROM (SELECT Ordinal, Line, CAST(SUBSTRING(Token, 1, 500) AS nvarchar(1000)) AS Token,
                       CAST(CASE WHEN UNICODE(Token) = 39 THEN N'''' ELSE UPPER(SUBSTRING(Token, 1, 140)) END AS nvarchar(300)) COLLATE Latin1_General_BIN2 AS Word
                FROM broker._ListTokens(@Tokens)) AS Words) AS Neighbours;
