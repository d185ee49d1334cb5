-- For a connection that runs batches. A batch must probe an index once for each of its items, in their order,
-- because that is the lock order. These settings leave the planner no other plan, whatever the tables' sizes.
SET plan_cache_mode = force_generic_plan;
SET random_page_cost = 0.01;
SET enable_seqscan = off;
SET enable_bitmapscan = off;
SET enable_hashjoin = off;
SET enable_mergejoin = off;
SET enable_memoize = off;
SET enable_material = off;
-- One more device serves the same end. While a table is small, the planner may take any index that begins with the
-- tenant, and then read all of the tenant's rows for each item. So a statement that finds an intent by its ref or its
-- account writes `tenant_id + 0`, which no index can serve.

-- Some rows come as text, and the driver reads only this form.
SET bytea_output = hex;

-- A batch that meets a lock gives its connection up for a moment, and then starts again. A decision then leaves out
-- the accounts that are locked from outside.
SET lock_timeout = '500ms';
