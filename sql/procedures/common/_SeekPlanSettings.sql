-- A procedure reads this view to get index seeks until it returns. Here FORCESEEK hints do that, so only Babelfish's variant has an effect.
CREATE OR ALTER VIEW broker._SeekPlanSettings
AS
SELECT 1 AS IsApplied;
