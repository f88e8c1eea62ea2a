-- folders: adult
\o /dev/null
\ir ../../examples/decisions.sql
\o

SELECT equals('each variable has a test', count(p_value), 12) FROM variables;

SELECT equals('both models converge', (s.model).status || ' ' || (f.model).status, 'converged converged'),
       at_least('the short model has fewer degrees of freedom', df, 1)
FROM short_fit s, full_fit f, comparison;

-- An offer pays when 5 p > 1, so a calibrated model's best threshold is near a fifth.
SELECT at_most('the threshold is near the ratio of cost to gain', abs(threshold - 0.2), 0.03) FROM rule;

SELECT equals('the profit is that of the decisions', (SELECT 4 * (e).true_positives - (e).false_positives FROM outcome),
              sum(5 * (income = '>50K')::int - 1))
FROM adult_test t, short_fit, rule WHERE logreg_classify(model, t.*, threshold) = '>50K';

SELECT at_most('the contributions add up to the log odds',
               abs(1 / (1 + exp(-sum(contribution))) - min(logreg_predict(model, a.*))), 1e-12)
FROM applicant a, short_fit, logreg_explain(model, a.*);
