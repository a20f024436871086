-- Only Babelfish's variant has an effect: here the callers read the latest committed rows under any isolation level.
CREATE OR ALTER PROCEDURE broker._RequireCurrentRows
    @Handle              uniqueidentifier = NULL,
    @IncludesFarEndpoint bit = 0,
    @QueueId             int = NULL,
    @DeduplicationKey    nvarchar(402) = NULL
AS
    RETURN;
