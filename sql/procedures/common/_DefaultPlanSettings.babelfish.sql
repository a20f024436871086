CREATE OR ALTER VIEW broker._DefaultPlanSettings
AS
SELECT CASE WHEN pg_catalog.set_config('enable_seqscan', NULL, false) IS NOT NULL
             AND pg_catalog.set_config('enable_bitmapscan', NULL, false) IS NOT NULL
             AND pg_catalog.set_config('enable_hashjoin', NULL, false) IS NOT NULL
             AND pg_catalog.set_config('enable_mergejoin', NULL, false) IS NOT NULL
             AND pg_catalog.set_config('enable_sort', NULL, false) IS NOT NULL
             AND pg_catalog.set_config('jit', NULL, false) IS NOT NULL
             AND pg_catalog.set_config('plan_cache_mode', NULL, false) IS NOT NULL
            THEN 1 END AS IsApplied;
