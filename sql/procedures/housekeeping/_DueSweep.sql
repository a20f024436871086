-- Has a row when broker._SweepPartitions is due: every 5 seconds while there are watermarks, and otherwise every minute.
CREATE OR ALTER VIEW broker._DueSweep
AS
SELECT SweptAt FROM broker._SweepCursor WITH (NOLOCK)
WHERE ABS(DATEDIFF_BIG(second, SweptAt, SYSUTCDATETIME())) >= CASE WHEN EXISTS (SELECT 1 FROM broker._PartitionWatermarks WITH (NOLOCK)) THEN 5 ELSE 60 END;
