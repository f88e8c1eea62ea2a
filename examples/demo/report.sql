-- Report on income_model (model) over the view holdout (high_income, segment, ...).  If there is a
-- table straight_model, then income_model has curves, and the two are compared.
--
-- The caller sets "features" and "labelled" to a row t of holdout as the model reads it, without
-- and with its label; "segment" to the heading of the groups; and "source" to the name of the data.
\pset footer off

CREATE TABLE evaluation AS
SELECT logreg_evaluate(model, :labelled) AS e FROM holdout t, income_model;

DO $$ BEGIN
    IF NOT EXISTS (SELECT FROM evaluation WHERE (e).n > 0) THEN
        RAISE 'the files have no complete rows to train on, or none to hold out';
    END IF;
END $$;

SELECT to_regclass('straight_model') IS NOT NULL AS has_curves \gset
CREATE TABLE contest AS
SELECT CASE WHEN :'has_curves' THEN 'curves: s(.)' ELSE 'straight lines' END AS model, e FROM evaluation;
\if :has_curves
    INSERT INTO contest
    SELECT 'straight lines', logreg_evaluate(model, :labelled) FROM holdout t, straight_model;
\endif

\echo
\pset title 'The variables that matter most'
SELECT variable, round(importance::numeric, 3) AS importance, round(df::numeric, 1) AS df
FROM income_model, logreg_importance(model) WITH ORDINALITY
WHERE ordinality <= 12
ORDER BY ordinality;

\pset title 'Hold-out evaluation'
SELECT model, (e).n AS people, (e).n_skipped AS skipped, round((e).accuracy::numeric, 4) AS accuracy,
       round((e).precision::numeric, 4) AS precision, round((e).recall::numeric, 4) AS recall,
       round((e).auc::numeric, 4) AS auc, round((e).log_loss::numeric, 4) AS log_loss
FROM contest
ORDER BY contest.model;

\pset title 'Hold-out share of high incomes, by group'
SELECT segment AS :"segment", count(*) AS people,
       round(avg(high_income::int), 3) AS actual,
       round(avg(probability)::numeric, 3) AS predicted,
       round(avg(((probability >= 0.5) = high_income)::int), 3) AS accuracy
FROM (SELECT segment, high_income, logreg_predict(model, :features) AS probability
      FROM holdout t, income_model) scored
WHERE probability IS NOT NULL AND high_income IS NOT NULL
GROUP BY segment
ORDER BY segment;
\pset title

SELECT string_agg(round((e).accuracy::numeric, 6)::text, ', against ' ORDER BY model)
       || CASE WHEN :'has_curves' THEN ' with straight lines' ELSE '' END AS accuracy
FROM contest \gset
\echo Hold-out accuracy: :accuracy

SELECT concat_ws(E'\n',
    '<!DOCTYPE html>',
    '<meta charset="utf-8">',
    '<title>Income classifier</title>',
    '<style>body { font-family: sans-serif; margin: 2em } svg { vertical-align: top; max-width: 100%; height: auto }</style>',
    '<h1>Income classifier</h1>',
    xmlelement(NAME p, :'source', '. Hold-out accuracy: ', :'accuracy', '.'),
    logreg_plot(model, CASE WHEN :'has_curves' THEN 'effects' ELSE 'coefficients' END),
    logreg_plot(model, 'importance'),
    logreg_plot(e, 'roc'), logreg_plot(e, 'calibration'), logreg_plot(e, 'lift'),
    xmlelement(NAME pre, logreg_summary(model)))
FROM evaluation, income_model \g (format=unaligned tuples_only) :out/report.html
\echo Wrote :out/report.html

\if :has_curves
    SELECT logreg_plot(model, 'effects') FROM income_model \g (format=unaligned tuples_only) :out/effects.svg
    \echo Wrote :out/effects.svg
\endif
