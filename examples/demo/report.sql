-- Report on income_model (model) over the view holdout (high_income, segment, ...).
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

\echo
SELECT logreg_summary(model) FROM income_model \g (format=unaligned tuples_only)

\echo
\pset title 'Hold-out evaluation'
SELECT (e).n AS people, (e).n_skipped AS skipped,
       round((e).precision::numeric, 4) AS precision, round((e).recall::numeric, 4) AS recall,
       round((e).auc::numeric, 4) AS auc, round((e).log_loss::numeric, 4) AS log_loss
FROM evaluation;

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

SELECT round((e).accuracy::numeric, 6) AS accuracy FROM evaluation \gset
\echo Hold-out accuracy: :accuracy

SELECT concat_ws(E'\n',
    '<!DOCTYPE html>',
    '<meta charset="utf-8">',
    '<title>Income classifier</title>',
    '<style>body { font-family: sans-serif; margin: 2em } svg { vertical-align: top }</style>',
    '<h1>Income classifier</h1>',
    xmlelement(NAME p, :'source', '. Hold-out accuracy: ', :'accuracy', '.'),
    logreg_plot(e, 'roc'), logreg_plot(e, 'calibration'), logreg_plot(e, 'lift'),
    logreg_plot(model, 'loss'), logreg_plot(model, 'coefficients'),
    xmlelement(NAME pre, logreg_summary(model)))
FROM evaluation, income_model \g (format=unaligned tuples_only) :out/report.html
\echo Wrote :out/report.html
