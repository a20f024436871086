-- The server drops a call's #BrokerCall table when broker._Invoke_ returns, even by an error that aborts the batch.
-- Any login can list tempdb's tables. #BrokerProbe confirms that, so that a marker which is merely hidden ends no call.
CREATE OR ALTER PROCEDURE broker._CheckCallMarker
    @ReaderId     bigint,
    @CallMarkerId int,
    @HasEnded     bit OUTPUT
AS
BEGIN
    CREATE TABLE #BrokerProbe (Unused bit NULL);
    DECLARE @ProbeId int = OBJECT_ID(N'tempdb..#BrokerProbe');
    SET @HasEnded = CASE WHEN EXISTS (SELECT 1 FROM tempdb.sys.objects WHERE object_id = @ProbeId)
                          AND NOT EXISTS (SELECT 1 FROM tempdb.sys.objects WHERE object_id = @CallMarkerId AND LEFT(name, 11) = N'#BrokerCall')
                         THEN 1 ELSE 0 END;
END;
