-- Models and partials that an earlier version stored.
\set ECHO none
\i sql/common.psql
\set ECHO none
\i test/stored/format_1.sql
\i test/stored/scores.sql
\set ECHO all
SET client_min_messages = error;

-- They score the same bits.
SELECT family, count(*), array_agg(name) FILTER (WHERE scores.scores IS DISTINCT FROM bits.scores) AS changed
FROM bits FULL JOIN scores USING (family, name) GROUP BY family ORDER BY family;

-- The fields that scoring skips load too, whatever the status.
SELECT (model).status, count(*), bool_and(strpos(linreg_summary(model), (model).status) > 0) AS summarized
FROM linear GROUP BY 1 ORDER BY 1;
SELECT (model).status, count(*), bool_and(strpos(logreg_summary(model), (model).status) > 0) AS summarized
FROM logistic GROUP BY 1 ORDER BY 1;

-- The statistics and the covariance mean what they do in a new model.
SELECT near((model).statistics, (fresh).statistics[:7]) AS statistics,
       near((linreg_interval(model, t.*)).low, (linreg_interval(fresh, t.*)).low) AS interval
FROM linear, inputs t, (SELECT linreg_fit(t.*, 'y ~ a + flag') AS fresh FROM inputs t WHERE id > 0) fit
WHERE name = 'numbers' AND id = 1;

-- A stored partial merges with a new one of the remaining rows.
SELECT name, same_fit(model, (SELECT linreg_merge(p) FROM (VALUES (partial), (rest)) both_parts (p)))
FROM partials JOIN linear USING (name),
     LATERAL (SELECT CASE WHEN (model).design ? 'formula'
                          THEN (SELECT linreg_accumulate(t.*, (model).design ->> 'formula', (model).design -> 'options')
                                FROM inputs t WHERE id > 12 AND (model).n > 0)
                          ELSE (SELECT linreg_accumulate(y, v) FROM inputs WHERE id > 12) END) r (rest)
ORDER BY name;

-- The same for format 2, which has functions, s(), cbind(), pgvector's types and glm_model.
\set ECHO none
\i test/stored/format_2.sql
\i test/stored/pgvector.sql
\set ECHO all
SELECT family, count(*), array_agg(name) FILTER (WHERE scores.scores IS DISTINCT FROM bits.scores) AS changed
FROM bits FULL JOIN (TABLE scores UNION ALL TABLE generalized_scores) scores USING (family, name)
GROUP BY family ORDER BY family;
SELECT name, (model).family, (model).status, strpos(glm_summary(model), (model).status) > 0 AS summarized
FROM generalized ORDER BY name;
SELECT name, strpos(linreg_summary(l.model), (l.model).status) > 0 AND
             strpos(logreg_summary(c.model), (c.model).status) > 0 AS summarized,
       jsonb_path_exists((l.model).design, '$.effects[*].bins') AS has_pair
FROM linear l JOIN logistic c USING (name) ORDER BY name;
SELECT name, same_fit(model, linreg_merge(partial)) FROM partials JOIN linear USING (name) GROUP BY name, model ORDER BY name;
SELECT source, bool_and(readings.reading IS NOT DISTINCT FROM readings_now.reading) AS same
FROM readings FULL JOIN readings_now USING (source, reading) GROUP BY source ORDER BY source;

-- A model of one of pgvector's types needs no pgvector to be summarised, or to score the text of a vector.
SELECT name, (model).design #>> '{predictors, 1, type}' AS type, strpos(linreg_summary(model), 'v[2]') > 0 AS summarized,
       linreg_predict(model, '{"a": 3.5, "v": "[-7,2.5]"}') = linreg_predict(model, t.*) AS from_text
FROM linear, inputs t WHERE name ~ 'vec(tor)?$' AND id = 1 ORDER BY name;

-- A stored model holds the means that _set needs.  Row 4 has no price.
SELECT linreg_predict(model, t.*) IS NULL AS skipped,
       linreg_predict(linreg_set(model, '{"nulls": "impute"}'), t.*) IS NOT NULL AS imputed
FROM linear, inputs t WHERE name = 'money' AND id = 4;

DROP SCHEMA checks CASCADE;
