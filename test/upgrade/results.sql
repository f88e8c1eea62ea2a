-- All that objects.sql stores or computes, both as it was kept and as it is computed anew.
\ir ../stored/report.sql
TABLE linear_evaluations;
TABLE logistic_evaluations;
TABLE trained;
TABLE trained_once;
TABLE merged;
SELECT trained_on_shards();
TABLE evaluated;
TABLE curve_now;
TABLE linear_reports;
TABLE logistic_reports;

BEGIN;
REFRESH MATERIALIZED VIEW kept;
REFRESH MATERIALIZED VIEW trained_once;
UPDATE generated SET v = v;
REINDEX INDEX by_score;
\ir ../stored/report.sql
TABLE trained_once;
ROLLBACK;
