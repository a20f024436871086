-- Puts errored messages back at their old positions, with their attempts reset. With no filter it takes them all.
CREATE OR ALTER PROCEDURE broker.RetryErrored
    @MessageId   bigint = NULL,
    @Queue       nvarchar(max) = NULL,
    @ErrorNumber int = NULL,
    @ErroredFrom datetime2 = NULL,
    @ErroredTo   datetime2 = NULL,
    @WhatIf      bit = 0,
    @Count       int = NULL OUTPUT
AS
BEGIN
    SET NOCOUNT ON;
    EXEC broker._ResolveErrored 1, @MessageId, @Queue, @ErrorNumber, @ErroredFrom, @ErroredTo, @WhatIf, @Count OUTPUT;
END;
