-- Finds an open endpoint without waiting, and checks that the caller may use it.
CREATE OR ALTER PROCEDURE broker._FindEndpoint
    @Handle   uniqueidentifier,
    @QueueId  int = NULL OUTPUT,
    @GroupKey nvarchar(402) = NULL OUTPUT
AS
BEGIN
    IF @Handle IS NULL THROW 51001, N'The conversation handle is NULL. A one-way message has no conversation.', 1;
    SET @QueueId = NULL;
    SELECT @QueueId = s.QueueId, @GroupKey = CAST(e.GroupId AS nvarchar(36))
    FROM broker._Endpoints AS e WITH (NOLOCK)
    JOIN broker._Services AS s WITH (READCOMMITTED) ON s.ServiceId = e.ServiceId
    WHERE e.Handle = @Handle AND e.State <> 'DO' AND NOT EXISTS (SELECT 1 FROM broker._PendingEnds WITH (NOLOCK) WHERE Handle = @Handle);
    IF @QueueId IS NULL
    BEGIN
        DECLARE @Text nvarchar(36) = CAST(@Handle AS nvarchar(36));
        EXEC broker._Throw 51006,
            N'Conversation handle {1} was not found. It may have been ended: broker.ConversationEndpoints lists the open ones.', @Text;
    END;
    IF USER_NAME() <> N'dbo' EXEC broker._Authorize @QueueId, 'RECEIVE';
END;
