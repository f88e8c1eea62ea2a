-- Every bit that schema.sql stores or scores, and the plan that reads its index.
SET enable_seqscan = off;
SET jit = off;
TABLE scores ORDER BY 1, 2;
SELECT id, float8send(p) FROM kept ORDER BY id;
SELECT id, float8send(p) FROM generated ORDER BY id;
SELECT float8send(score) FROM ranked;
SET pgfit.enable_scan = off; -- the declarations of 0.1.0 never get that node
EXPLAIN (COSTS OFF) TABLE ranked;
RESET pgfit.enable_scan;
SELECT name, record_send(model) FROM linear UNION ALL
SELECT name, record_send(model) FROM logistic UNION ALL
TABLE partials ORDER BY 1, 2;
