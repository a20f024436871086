-- What a queue's procedure reads that differs between its caller's session and the activator's.
CREATE TABLE broker._HandlerFindings (
    QueueId         int NOT NULL,
    Kind            varchar(20) NOT NULL, -- ACTIVATOR_CONTEXT, CLOCK, SESSION_ID, DYNAMIC_CONTEXT_KEY or CONTEXT_INFO.
    ModuleName      nvarchar(600) NOT NULL,
    Line            int NULL, -- NULL for a column default.
    Detail          nvarchar(200) NOT NULL,
    SenderParameter nvarchar(128) NULL
);
CREATE CLUSTERED INDEX IX_HandlerFindings ON broker._HandlerFindings (QueueId);

-- What an analysis read. A row is a name, with what it resolved to, or an object, with its version.
CREATE TABLE broker._HandlerDependencies (
    QueueId    int NOT NULL,
    QuotedName nvarchar(600) COLLATE Latin1_General_BIN2 NULL,
    ObjectId   int NULL,
    ObjectType varchar(10) NULL,
    Version    bigint NOT NULL
);
CREATE CLUSTERED INDEX IX_HandlerDependencies ON broker._HandlerDependencies (QueueId, ObjectId);

-- The next two tables have rows only while an analysis runs.
-- A node of the call graph is an object together with what is done to it. Its bits summarize its effects for its callers.
CREATE TABLE broker._AnalysisNodes (
    QueueId               int NOT NULL,
    NodeId                int NOT NULL,
    ObjectId              int NOT NULL,
    Operation             varchar(10) NOT NULL, -- EXECUTE, INVOKE (a function), READ, INSERT, UPDATE or DELETE.
    ObjectType            varchar(10) NULL,
    ModuleName            nvarchar(600) NULL,
    ParentNodeId          int NOT NULL,
    ParentOrdinal         int NOT NULL,
    IsReachedOutsideCatch bit NOT NULL DEFAULT 0,
    IsEvaluated           bit NOT NULL DEFAULT 0,
    CanWrite              bit NOT NULL DEFAULT 0,
    CanRaise              bit NOT NULL DEFAULT 0,
    CanReturn             bit NOT NULL DEFAULT 1,
    CanReturnAfterError   bit NOT NULL DEFAULT 0,
    CanReturnOutsideCatch bit NOT NULL DEFAULT 0, -- By IF ERROR_NUMBER() IS NULL RETURN.
    CanCommit             bit NOT NULL DEFAULT 0,
    CanRollBack           bit NOT NULL DEFAULT 0,
    ErrorAfterWrite       nvarchar(1000) NULL, -- A reason for OWN, unless the caller has a transaction open.
    WriteAfterError       nvarchar(1000) NULL, -- A reason for OWN, unless the caller is in a TRY block.
    CONSTRAINT PK_AnalysisNodes PRIMARY KEY (QueueId, NodeId)
);
CREATE INDEX IX_AnalysisNodes_Object ON broker._AnalysisNodes (QueueId, ObjectId, Operation);

-- A step is a statement, whose two ordinals are equal, or something inside one, such as a reference to an object.
CREATE TABLE broker._AnalysisSteps (
    QueueId          int NOT NULL,
    NodeId           int NOT NULL,
    StatementOrdinal int NOT NULL,
    Ordinal          int NOT NULL,
    Line             int NULL,
    Kind             varchar(30) NOT NULL,
    Detail           nvarchar(1000) COLLATE Latin1_General_BIN2 NULL, -- For a reference, the last part of the name.
    IsInCatch        bit NOT NULL DEFAULT 0,
    Operation        varchar(10) NULL,
    Qualifier        nvarchar(600) NULL, -- The name's server and database, if it has any.
    SchemaName       nvarchar(256) NULL,
    ColumnList       nvarchar(max) NULL, -- The columns that an INSERT supplies, as [A][B], or NULL for all.
    TargetId         int NULL
);
CREATE CLUSTERED INDEX IX_AnalysisSteps ON broker._AnalysisSteps (QueueId, NodeId, StatementOrdinal, Ordinal);

-- A large procedure has enough steps for a table lock, which would block the analysis of other queues.
IF @@VERSION NOT LIKE N'%Babelfish%' AND @@VERSION NOT LIKE N'%Tablebroker sandbox%'
    EXEC (N'ALTER TABLE broker._AnalysisSteps SET (LOCK_ESCALATION = DISABLE);');
