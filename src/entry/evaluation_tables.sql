-- The tables that an evaluation holds.

CREATE FUNCTION logreg_curve(evaluation logreg_evaluation) RETURNS TABLE (
	threshold float8,
	percentile integer,
	n bigint,
	positives bigint,
	predicted float8,
	observed float8,
	share float8,
	true_positive_rate float8,
	false_positive_rate float8,
	"precision" float8,
	lift float8)
	AS 'MODULE_PATHNAME', 'logreg_curve' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 200;
COMMENT ON FUNCTION logreg_curve(logreg_evaluation) IS 'ROC, lift and calibration points';

@since 0.2.0
CREATE FUNCTION logreg_metrics(evaluation logreg_evaluation, level float8 DEFAULT '0.95',
	OUT ks float8, OUT gini float8, OUT average_precision float8,
	OUT auc float8, OUT auc_std_err float8, OUT auc_low float8, OUT auc_high float8)
	RETURNS record
	AS 'MODULE_PATHNAME', 'logreg_metrics' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION logreg_metrics(logreg_evaluation, float8)
	IS 'KS, Gini, average precision and an interval for the AUC';

CREATE FUNCTION glm_deciles(evaluation glm_evaluation) RETURNS TABLE (
	decile integer,
	exposure float8,
	actual float8,
	predicted float8,
	actual_rate float8,
	predicted_rate float8)
	AS 'MODULE_PATHNAME', 'glm_deciles' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 10;
COMMENT ON FUNCTION glm_deciles(glm_evaluation) IS 'actual against predicted, by decile';
@end
