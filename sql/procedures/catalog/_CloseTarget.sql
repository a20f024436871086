-- Ends the dialogs of a dropped service and moves its messages in @QueueId to errored. @ServiceId 0 stands for a dropped queue's
-- messages that have no service. Locked messages stay for the next call, and with @Wait = 0 so do leased ones and locked dialogs.
CREATE OR ALTER PROCEDURE broker._CloseTarget
    @QueueId   int,
    @ServiceId int,
    @Wait      bit
AS
BEGIN
    DECLARE @Handle uniqueidentifier, @MessageIds nvarchar(max), @Caller varchar(10) = CASE WHEN @Wait = 1 THEN 'DROP' ELSE 'BROKER' END,
            @Reason nvarchar(200) = CASE WHEN @ServiceId = 0 THEN N'The queue' ELSE N'The service' END
                                    + N' was dropped before the message was read. Declare it again, then call broker.RetryErrored.';
    DECLARE Dialogs CURSOR LOCAL STATIC FOR
        SELECT e.Handle FROM broker._Endpoints AS e WITH (NOLOCK)
        WHERE e.ServiceId = @ServiceId
          AND (@Wait = 1 OR ((SELECT TOP (1) 1 FROM broker._UnlockedEndpoints AS u WITH (FORCESEEK) WHERE u.Handle = e.Handle) = 1
                             AND NOT EXISTS (SELECT 1 FROM broker._PendingEnds AS p WITH (NOLOCK) WHERE p.Handle = e.Handle)));
    OPEN Dialogs;
    FETCH NEXT FROM Dialogs INTO @Handle;
    WHILE @@FETCH_STATUS = 0
    BEGIN
        EXEC broker._End @Handle, -8470, N'The remote service has been dropped.', 0, @Caller;
        FETCH NEXT FROM Dialogs INTO @Handle;
    END;
    CLOSE Dialogs;
    DEALLOCATE Dialogs;

    SELECT @MessageIds = STRING_AGG(CAST(m.MessageId AS nvarchar(max)), N',')
    FROM broker._IdleMessages AS m
    WHERE m.QueueId = @QueueId AND m.StorageState = 0 AND COALESCE(m.ServiceId, 0) = @ServiceId
      AND (SELECT TOP (1) 1 FROM broker._Endpoints AS e WITH (NOLOCK) WHERE e.Handle = m.Handle) IS NULL
      AND (@Wait = 1 OR m.IsLeased = 0);
    IF @MessageIds IS NOT NULL EXEC broker._MoveToErrored @MessageIds, 51107, @Reason;
END;
