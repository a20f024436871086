-- Renders the procedures that run a queue's handler. A handler of single messages gets one for each transaction mode,
-- so that the activator can change the mode after an ALTER without running DDL. @InvokerText is NULL for the other kinds.
CREATE OR ALTER PROCEDURE broker._RenderRunners
    @QueueId     int,
    @RunnerText  broker.LongText OUTPUT,
    @InvokerText broker.LongText OUTPUT
AS
BEGIN
    DECLARE @Kind varchar(10) = (SELECT HandlerKind FROM broker._Queues WHERE QueueId = @QueueId),
            @Columns nvarchar(max), @Declarations nvarchar(max), @Call nvarchar(max), @Variables nvarchar(max), @Assignments nvarchar(max);
    SET @InvokerText = NULL;
    IF @Kind = 'RECEIVER'
    BEGIN
        SET @Call = broker._CallText(@QueueId, N'');
        EXEC broker._RenderTemplate N'ReceiverRunner', @RunnerText OUTPUT, @QueueId, @Call;
    END
    ELSE IF @Kind = 'TABLE'
    BEGIN
        SET @Call = broker._CallText(@QueueId, N' @Messages');
        EXEC broker._RenderTemplate N'BatchRunner', @RunnerText OUTPUT, @QueueId, @Call;
    END
    ELSE
    BEGIN
        IF @Kind = 'CALL' EXEC broker._WriteCallDispatch @QueueId, @Columns OUTPUT, @Declarations OUTPUT, @Call OUTPUT;
        ELSE EXEC broker._WriteMessageDispatch @QueueId, @Columns OUTPUT, @Declarations OUTPUT, @Call OUTPUT;
        SET @Columns = N'MessageId' + @Columns;
        SET @Variables = N'@' + REPLACE(@Columns, N', ', N', @');
        SET @Assignments = (SELECT STRING_AGG(CAST(N'@' + Item + N' = ' + Item AS nvarchar(max)), N', ') FROM broker._ListItems(@Columns));
        EXEC broker._RenderTemplate N'MessageRunner', @RunnerText OUTPUT, @QueueId, @Call, @Declarations, @Columns, @Variables, @Assignments;
        EXEC broker._RenderTemplate N'Invoker', @InvokerText OUTPUT, @QueueId, @Call, @Declarations, @AssignVariables = @Assignments;
    END;
END;
