ALTER TABLE broker._Queues ADD SurviveRollback bit NOT NULL DEFAULT 0;
-- Authenticates the queue's pending calls, which are kept in session context, where any user can write.
ALTER TABLE broker._Queues ADD PendingCallKey uniqueidentifier NULL;
-- NULL on an async queue until broker._UpgradeAsyncQueue has seen what its procedure reads.
ALTER TABLE broker._Queues ADD AllowActivatorContext bit NULL;

-- The error that the message had when broker.RetryErrored last put it back.
ALTER TABLE broker._Messages ADD RetriedErrorNumber int NULL;

-- A receipt commits or rolls back with the message of a pending call, and so tells its session which of the two happened.
CREATE TABLE broker._CallReceipts (
    SessionId     int NOT NULL,
    SessionToken  uniqueidentifier NOT NULL,
    CallNumber    int NOT NULL,
    TransactionId bigint NOT NULL,
    ExpiresAt     datetime2 NOT NULL,
    CONSTRAINT PK_CallReceipts PRIMARY KEY (SessionId, SessionToken, CallNumber)
);
CREATE INDEX IX_CallReceipts_Expiry ON broker._CallReceipts (ExpiresAt);

-- One row for each set of characters that the database's collation holds equal. Spelling ends in | so that a space counts.
CREATE TABLE broker._CharacterFolds (
    Spelling nvarchar(20) NOT NULL CONSTRAINT PK_CharacterFolds PRIMARY KEY,
    Folded   nvarchar(4) NOT NULL
);
GO
-- The candidates are Latin, Greek, Cyrillic and kana, after the letter pairs that ligatures may equal.
INSERT INTO broker._CharacterFolds (Spelling, Folded)
SELECT Candidate + N'|',
       CASE WHEN N'a' <> N'A' THEN Candidate
            WHEN Code < 128 THEN LOWER(Candidate COLLATE Latin1_General_BIN2) COLLATE DATABASE_DEFAULT
            ELSE LOWER(Candidate) END
FROM (SELECT Code, Candidate, ROW_NUMBER() OVER (PARTITION BY Candidate + N'|' ORDER BY Code) AS Preference
      FROM (SELECT 0 AS Code, CAST(Letters AS nvarchar(4)) AS Candidate
            FROM (VALUES (N''), (N'aa'), (N'ae'), (N'AE'), (N'dz'), (N'ff'), (N'ffi'), (N'ffl'), (N'fi'), (N'fl'), (N'ij'), (N'IJ'), (N'lj'), (N'nj'),
                         (N'oe'), (N'OE'), (N'ss'), (N'st'), (N'th'), (N'TH'), (N'ue')) AS Expansions (Letters)
            UNION ALL
            SELECT Code, CAST(NCHAR(Code) AS nvarchar(4))
            FROM (SELECT b.FirstCode + 16 * h.Digit + l.Digit AS Code
                  FROM (VALUES (0), (256), (512), (768), (1024), (7680), (12288)) AS b (FirstCode)
                  CROSS JOIN (VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9), (10), (11), (12), (13), (14), (15)) AS h (Digit)
                  CROSS JOIN (VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9), (10), (11), (12), (13), (14), (15)) AS l (Digit)) AS Codes
            WHERE Code >= 32) AS Candidates) AS Ranked
WHERE Preference = 1;
GO
-- Stored session context becomes JSON, as broker._CaptureContext describes it. The former text had, for each value, NCHAR(30), the key,
-- NCHAR(31), the type padded to 20 characters, and the percent-encoded value. Each pass converts the first such entry of every message,
-- because Babelfish's STRING_SPLIT loses characters. FOR JSON does the quoting: {"v": and } are cut from its result.
WHILE 1 = 1
BEGIN
    UPDATE m
    SET Context = Head + N',' + SUBSTRING(KeyJson, 6, LEN(KeyJson) - 6) + N':' + SUBSTRING(ValueJson, 6, LEN(ValueJson) - 6) + Tail
    FROM broker._Messages AS m
    JOIN (SELECT MessageId, Head, Tail, CAST((SELECT KeyName AS v FOR JSON PATH, WITHOUT_ARRAY_WRAPPER) AS nvarchar(max)) AS KeyJson,
                 CAST((SELECT CASE WHEN TypeName IN (N'int', N'smallint', N'tinyint', N'bit') THEN N'int'
                                   WHEN TypeName IN (N'bigint', N'uniqueidentifier') THEN TypeName ELSE N'nvarchar' END
                              + N':' + REPLACE(REPLACE(EncodedValue, N'%1E', NCHAR(30)), N'%25', N'%') AS v
                       FOR JSON PATH, WITHOUT_ARRAY_WRAPPER) AS nvarchar(max)) AS ValueJson
          FROM (SELECT MessageId, SUBSTRING(Packed, 1, EntryStart - 1) AS Head, SUBSTRING(Packed, EntryEnd, 2000000000) AS Tail,
                       SUBSTRING(Packed, EntryStart + 1, KeyEnd - EntryStart - 1) AS KeyName, RTRIM(SUBSTRING(Packed, KeyEnd + 1, 20)) AS TypeName,
                       SUBSTRING(Packed, KeyEnd + 21, EntryEnd - KeyEnd - 21) AS EncodedValue
                FROM (SELECT MessageId, Packed, EntryStart, NULLIF(CHARINDEX(NCHAR(31), Packed, EntryStart), 0) AS KeyEnd,
                             CHARINDEX(NCHAR(30), Packed + NCHAR(30), EntryStart + 1) AS EntryEnd
                      FROM (SELECT MessageId, Context COLLATE Latin1_General_BIN2 AS Packed,
                                   NULLIF(CHARINDEX(NCHAR(30), Context COLLATE Latin1_General_BIN2), 0) AS EntryStart
                            FROM broker._Messages WHERE Context IS NOT NULL) AS Starts
                      WHERE EntryStart > 0) AS Bounds) AS Fields) AS Converted ON Converted.MessageId = m.MessageId;
    IF @@ROWCOUNT = 0 BREAK;
END;

UPDATE m
SET Context = CONCAT(N'{"Keys":', COALESCE(SUBSTRING(k.Json, 6, LEN(k.Json) - 6), N'""'), N',"Values":{', SUBSTRING(m.Context, 2, 2000000000), N'}}')
FROM broker._Messages AS m
LEFT JOIN (SELECT QueueId, ContextKeys, CAST((SELECT COALESCE(ContextKeys, N'') AS v FOR JSON PATH, WITHOUT_ARRAY_WRAPPER) AS nvarchar(max)) AS Json
           FROM broker._Queues) AS k ON k.QueueId = m.QueueId
WHERE m.Context IS NOT NULL OR (k.ContextKeys IS NOT NULL AND m.SignatureId IS NOT NULL);
GO
-- READPAST skips row locks only, so no lock may grow into a table lock.
IF @@VERSION NOT LIKE N'%Babelfish%' AND @@VERSION NOT LIKE N'%Tablebroker sandbox%'
    EXEC (N'ALTER TABLE broker._CallReceipts SET (LOCK_ESCALATION = DISABLE);');
