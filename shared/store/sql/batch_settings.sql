-- For a connection that runs batches. A batch must probe an index once for each of its items, in their order,
-- because that is the lock order. These settings leave the planner no other plan, whatever the tables' sizes.
SET plan_cache_mode = force_generic_plan;
SET random_page_cost = 0.01;
SET enable_seqscan = off;
SET enable_bitmapscan = off;
SET enable_hashjoin = off;
SET enable_mergejoin = off;
SET enable_memoize = off;
