-- The 20 newsgroups and the SMS messages, against scikit-learn's LogisticRegression.
\o /dev/null
\ir ../../examples/load_newsgroups.sql
\ir ../../examples/load_sms.sql
\o
SET client_min_messages = warning;

CREATE TABLE fits AS
SELECT 'words' AS name, logreg_train(t.*, 'is_comp ~ words', '{"l2": 1}') AS model FROM news t WHERE split = 'train';
INSERT INTO fits
SELECT 'lexemes', logreg_train(t.*, 'is_comp ~ words', '{"l2": 1}')
FROM (SELECT is_comp, array_to_tsvector(words) AS words FROM news WHERE split = 'train') t;

SELECT equals(name || ': terms', cardinality((model).terms) - 1, 126516),
       agrees(name || ': objective', (model).loss * (model).n, 398.485794),
       agrees(name || ': test AUC', (SELECT (logreg_evaluate(model, t.*)).auc FROM news t WHERE split = 'test'), 0.9781)
FROM fits;

CREATE TABLE pairs AS
SELECT is_comp, w || ARRAY(SELECT a || ' ' || b FROM unnest(w[:cardinality(w) - 1], w[2:]) pair (a, b)) AS words
FROM (SELECT is_comp, array_remove(regexp_split_to_array(lower(text COLLATE "C"), '[^a-z0-9]+'), '') AS w
      FROM news WHERE split = 'train' OFFSET 0) s;
CREATE TABLE large AS SELECT logreg_train(t.*, 'is_comp ~ words', '{"l2": 1}') AS model FROM pairs t;

SELECT equals('bigrams: terms', cardinality((model).terms) - 1, 1187463),
       agrees('bigrams: objective', (model).loss * (model).n, 204.650802),
       agrees('bigrams: objective from the scores and the coefficients',
              (SELECT (logreg_evaluate(model, t.*)).log_loss * count(*) FROM pairs t) +
              (SELECT sum(estimate ^ 2) / 2 FROM logreg_coefficients(model) WHERE term <> '(Intercept)'), 204.650802),
       at_most('bigrams: length of the summary', length(logreg_summary(model)), 2000),
       equals('bigrams: through text', model::text::logreg_model = model, true)
FROM large;

SELECT equals('SMS: terms', cardinality((model).terms) - 1, 7740),
       agrees('SMS: objective', (model).loss * (model).n, 154.857478),
       agrees('SMS: test AUC', (SELECT (logreg_evaluate(model, t.*)).auc FROM sms t WHERE id % 5 = 0), 0.9819)
FROM (SELECT logreg_train(t.*, 'label ~ words', '{"l2": 1}') AS model FROM sms t WHERE id % 5 <> 0) s;
