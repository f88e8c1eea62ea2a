/*
 * warnings.c
 *	  Telling the user what is wrong or doubtful about a model that has just been fitted.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "common/string.h"
#include "miscadmin.h"
#include "utils/formatting.h"

#include "base/encoding.h"
#include "base/notices.h"
#include "model/diagnosis.h"
#include "train/warnings.h"

/*
 * Clustered errors are in effect estimated from one observation for each cluster.  Below this many
 * they are often far too small, even with tests against t(G - 1).
 */
#define FEW_CLUSTERS 10

/* The warning for each status but FIT_CONVERGED. */
static const NoticeKind status_notices[] = {[FIT_UNDERDETERMINED] = NOTICE_UNDERDETERMINED,
											[FIT_SEPARATED] = NOTICE_SEPARATED,
											[FIT_ITERATION_LIMIT] = NOTICE_ITERATION_LIMIT,
											[FIT_STALLED] = NOTICE_STALLED,
											[FIT_DIVERGED] = NOTICE_DIVERGED,
											[FIT_ONE_CLASS] = NOTICE_ONE_CLASS,
											[FIT_NO_ROWS] = NOTICE_NO_ROWS};

/* Count a warning, unless the diagnosis is empty. */
static void
warn(NoticeKind kind, Diagnosis diagnosis)
{
	if (diagnosis.cause && notice_count(kind, 1))
		notice_explain(kind, diagnosis.cause, diagnosis.advice);
}

/* A level, and what it looks like to a person: see look_of(). */
typedef struct Appearance
{
	const char *level;
	char *look;
} Appearance;

/* Return the level in the database's lower case, as UTF-8, and without any kind of space. */
static char *
look_of(const char *level)
{
	/* Plain, no-break, narrow no-break, zero-width and ideographic spaces; the byte order mark. */
	static const char *const spaces[] = {
		" ", "\xC2\xA0", "\xE2\x80\xAF", "\xE2\x80\x8B", "\xE3\x80\x80", "\xEF\xBB\xBF"};
	char *look = pstrdup(portable_text(str_tolower(level, strlen(level), DEFAULT_COLLATION_OID)));
	char *to = look;

	for (const char *from = look; *from != '\0';)
	{
		size_t skipped = 0;

		for (size_t i = 0; i < lengthof(spaces) && skipped == 0; i++)
			skipped = strncmp(from, spaces[i], strlen(spaces[i])) == 0 ? strlen(spaces[i]) : 0;
		if (skipped == 0)
			*to++ = *from++;
		from += skipped;
	}
	*to = '\0';
	return look;
}

static int
compare_looks(const void *a, const void *b)
{
	const Appearance *left = a;
	const Appearance *right = b;
	int order = strcmp(left->look, right->look);

	CHECK_FOR_INTERRUPTS();
	return order != 0 ? order : strcmp(left->level, right->level);
}

/*
 * Look for two levels of a category that a person could not tell apart.  Spellings are merged by
 * ASCII rules alone, since a score must not depend on a locale.  So a no-break space from a
 * spreadsheet, or an accented capital, makes a separate level.
 */
static Diagnosis
diagnose_alike_levels(const Variable *variable, const Learned *learned)
{
	Appearance *levels;
	bool all_ascii = true;

	for (int i = 0; i < learned->nlevels && all_ascii; i++)
		all_ascii = pg_is_ascii(learned->levels[i]);
	if (all_ascii)
		return (Diagnosis){0};

	levels = palloc(learned->nlevels * sizeof(Appearance));
	for (int i = 0; i < learned->nlevels; i++)
	{
		CHECK_FOR_INTERRUPTS();
		levels[i] = (Appearance){learned->levels[i], look_of(learned->levels[i])};
	}
	qsort(levels, learned->nlevels, sizeof(Appearance), compare_looks);
	for (int i = 1; i < learned->nlevels; i++)
	{
		if (strcmp(levels[i - 1].look, levels[i].look) == 0 &&
			!(pg_is_ascii(levels[i - 1].level) && pg_is_ascii(levels[i].level)))
			return (Diagnosis){
				psprintf(
					"In column \"%s\", \"%s\" and \"%s\" differ only in letter case or spaces outside ASCII.",
					variable->name, levels[i - 1].level, levels[i].level),
				"If they are one level, clean the column with lower() or translate(). Otherwise set the option \"exact_text\"."};
	}
	return (Diagnosis){0};
}

/* Warn about the first category, if any, that has two levels which look alike. */
static void
warn_about_spelling(const Design *design)
{
	const Formula *formula = &design->spec->formula;
	Diagnosis diagnosis = {0};

	for (int i = 0; i < formula->ncategorical && !diagnosis.cause; i++)
		diagnosis = diagnose_alike_levels(&formula->variables[formula->categorical[i]],
										  &design->learned[formula->categorical[i]]);
	warn(NOTICE_ALIKE_LEVELS, diagnosis);
}

static bool
has_standard_errors(const Model *model)
{
	for (int i = 0; i < model->nscores * model->design.nterms; i++)
	{
		if (!isnan(model->std_err[i]))
			return true;
	}
	return false;
}

/*
 * Explain why HC3 is undefined.  It divides by 1 - h, where h is a row's leverage, so some row has
 * a leverage of 1.  The usual cause is a level that only one row has.
 */
static Diagnosis
diagnose_full_leverage(const Encoder *encoder)
{
	const Formula *formula = &encoder->seen.spec->formula;
	ListCell *cell;

	for (int i = 0; i < formula->ncategorical; i++)
	{
		if (formula->variables[formula->categorical[i]].has_min_count)
			continue;
		foreach (cell, encoder->dictionary.levels[formula->categorical[i]])
		{
			const Spelling *spelling = ((Level *) lfirst(cell))->spellings;

			if (spelling->count == 1 && !spelling->next)
				return (Diagnosis){
					psprintf(
						"Only one row has the level \"%s\" of column \"%s\", so HC3 is undefined.",
						spelling->text, formula->variables[formula->categorical[i]].name),
					"Merge each such level with another, or filter its row out."};
		}
	}
	return (Diagnosis){"One row alone determines a term, so HC3 is undefined.",
					   "Leave that term out of the formula, or filter the row out."};
}

/* The cluster column that makes the fewest clusters. */
static const char *
scarcest_cluster(const Model *model)
{
	return list_nth(model_options(model)->clusters, model->clusters.column);
}

/*
 * Explain why a model has no standard errors.  The diagnosis is empty if the user would expect
 * none, or if the model's status has its own warning.
 */
static Diagnosis
diagnose_missing_errors(const Model *model, const Encoder *encoder)
{
	const Options *options = model_options(model);

	/* Absorbed levels never have errors, and the model may have no other term. */
	if (model->statistics.rank == 0 && model->design.spec->formula.nabsorbed > 0)
		return (Diagnosis){0};
	if (options->lacks_robust_errors)
		return (Diagnosis){
			psprintf("Sampling weights need robust errors, which %s does not have.",
					 describe_fits_without_robust_errors()),
			"If the weights are counts, set the option \"weight_type\" to \"frequency\"."};
	if (!fit_has_robust_errors(&options->fit) || model->status != FIT_CONVERGED)
		return (Diagnosis){0};
	if (model->clusters.is_repaired)
		return (Diagnosis){"Clustering on these columns together gives no positive variance.",
						   "Cluster by one column, or by columns that have more values."};
	if (model->clusters.count == 1)
		return (Diagnosis){
			psprintf("Every row has the same value in column \"%s\", which makes one cluster.",
					 scarcest_cluster(model)),
			"Cluster by a column with many values, or leave the option \"cluster\" out."};
	if (model->n <= model->statistics.rank || fit_is_clustered(&options->fit))
		return (Diagnosis){
			"Robust errors take each row as one unit, and there are no more rows than terms.",
			"If the weights are counts, set the option \"weight_type\" to \"frequency\"."};
	return diagnose_full_leverage(encoder);
}

static Diagnosis
diagnose_few_clusters(const Model *model)
{
	if (model->clusters.count == 0 || model->clusters.count >= FEW_CLUSTERS)
		return (Diagnosis){0};
	return (Diagnosis){
		psprintf("Column \"%s\" makes only %d clusters, so the errors may be far too small.",
				 scarcest_cluster(model), (int) model->clusters.count),
		"Use data with more clusters. To compare rows within these few, add the column to the formula with factor() and leave the option \"cluster\" out."};
}

static Diagnosis
diagnose_repair(const Model *model)
{
	if (!model->clusters.is_repaired)
		return (Diagnosis){0};
	return (Diagnosis){
		"Its negative eigenvalues were set to zero, so the errors depend on the terms' units.",
		"Cluster by columns that have more values, or absorb categories with | instead of estimating them."};
}

/*
 * Count each warning that a new model deserves; notices_report() sends them later.  The encoder is
 * the one that read the model's rows.  "sharded" says that those were on shards, which changes the
 * advice.
 */
void
warn_about_model(const Model *model, const Encoder *encoder, bool sharded)
{
	if (!model_options(model)->text_rules_given)
		warn_about_spelling(&model->design);

	/*
	 * A model of one unknown class cannot score at all.  It gets a warning of its own, which would
	 * otherwise be counted with those of other groups' one-class models that can.
	 */
	if (model->status == FIT_ONE_CLASS && isnan(model->certainty))
		warn(NOTICE_UNKNOWN_CLASS, diagnose_status(model, sharded));
	else if (model->status == FIT_SEPARATED && !family_has_classes(model_family(model)))
		warn(NOTICE_INFINITE_ESTIMATES, diagnose_status(model, sharded));
	else if (model->status != FIT_CONVERGED)
		warn(status_notices[model->status], diagnose_status(model, sharded));
	if (!model_has_estimates(model) || model->status == FIT_UNDERDETERMINED)
		return;

	/* Check even a converged fit: with a penalty, a key column converges but scores uselessly. */
	warn(NOTICE_KEY_COLUMN, diagnose_key_column(model));
	if (has_standard_errors(model))
	{
		warn(NOTICE_FEW_CLUSTERS, diagnose_few_clusters(model));
		warn(NOTICE_REPAIRED_COVARIANCE, diagnose_repair(model));
	}
	else
		warn(NOTICE_NO_ERRORS, diagnose_missing_errors(model, encoder));
}
