-- Every bit that schema.sql stores or scores, and the plan that reads its index.
SET enable_seqscan = off;
SET jit = off;
TABLE scores ORDER BY 1, 2;
SELECT id, float8send(p) FROM kept ORDER BY id;
SELECT id, float8send(p) FROM generated ORDER BY id;
SELECT float8send(score) FROM ranked;
EXPLAIN (COSTS OFF) TABLE ranked;
SELECT name, record_send(model) FROM linear UNION ALL
SELECT name, record_send(model) FROM logistic UNION ALL
TABLE partials ORDER BY 1, 2;
