-- Reading this view undoes broker._SeekPlanSettings, before a user's code runs.
CREATE OR ALTER VIEW broker._DefaultPlanSettings
AS
SELECT 1 AS IsApplied;
