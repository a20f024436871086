-- A queue is often empty when PostgreSQL plans for it, and the plan then has to serve a million rows.
-- JIT is off because the cost of a disabled plan step would start it. A procedure could not make these settings for its caller.
CREATE OR ALTER VIEW broker._SeekPlanSettings
AS
SELECT CASE WHEN pg_catalog.set_config('enable_seqscan', 'off', false) IS NOT NULL
             AND pg_catalog.set_config('enable_bitmapscan', 'off', false) IS NOT NULL
             AND pg_catalog.set_config('enable_hashjoin', 'off', false) IS NOT NULL
             AND pg_catalog.set_config('enable_mergejoin', 'off', false) IS NOT NULL
             AND pg_catalog.set_config('enable_sort', 'off', false) IS NOT NULL
             AND pg_catalog.set_config('jit', 'off', false) IS NOT NULL
             AND pg_catalog.set_config('plan_cache_mode', 'force_generic_plan', false) IS NOT NULL
            THEN 1 END AS IsApplied;
