/*
 * model.h
 *	  A fitted model, and its SQL value.  docs/format.md describes that value.
 */
#ifndef PGFIT_MODEL_H
#define PGFIT_MODEL_H

#include "access/htup.h"
#include "access/tupdesc.h"

#include "encode/parts.h"
#include "encode/terms.h"
#include "input/members.h"

/* The format that this version writes, and the newest that it reads. */
#define MODEL_FORMAT 2

/*
 * The fields of the composite types, in order.  Only logreg_model has FIELD_CLASSES, and only
 * glm_model has FIELD_FAMILY.
 */
typedef enum ModelField
{
	FIELD_FORMAT,
	FIELD_STATUS,
	FIELD_N,
	FIELD_N_SKIPPED,
	FIELD_TERMS,
	FIELD_COEF,
	FIELD_STD_ERR,
	FIELD_CLASSES,
	FIELD_FAMILY,
	FIELD_LOSS,
	FIELD_ITERATIONS,
	FIELD_LOSS_HISTORY,
	FIELD_DESIGN,
	FIELD_STATISTICS,
	FIELD_COVARIANCE,
	FIELD_EXTRA,
	NUM_MODEL_FIELDS
} ModelField;

/*
 * A model in memory.  Arrays over terms are numbered as the design numbers them, so they start with
 * the constant term even if the model has no intercept.  NaN stands for SQL's NULL.
 */
typedef struct Model
{
	FitStatus status;
	Design design;
	int nclasses;		  /* 0 if the label is a number */
	const char **classes; /* the positive class, if there is one, is last */
	int nscores;		  /* one for each class if multinomial, else 1 */
	double *coef;		  /* by score, then term; NaN if aliased */

	/*
	 * Under FIT_ONE_CLASS, every row gives the last of "classes" this probability, which is 0 or 1.
	 * It is NaN if nothing shows whether the one class is the positive one, and under any other
	 * status.
	 */
	double certainty;

	double shape; /* the family's; NaN if it has none, or if nothing was fitted */

	/* Scoring needs none of the remaining fields, so they are read only on request. */
	int64 n;
	int64 n_skipped;
	const char **terms; /* their names; set only in a model that was read */
	double *std_err;	/* shaped like "coef" */
	double loss;
	int iterations;
	int nhistory;
	double *history; /* the loss at the start and after each iteration */
	FitStatistics statistics;

	/* These two are set only while the model is new; they are not stored. */
	ClusterReport clusters;
	const char *most_missing; /* the column that skipped most rows; NULL if none or the label */

	/*
	 * These four are described at Fit.  "center" is NULL if the covariance was not kept, and
	 * "nfree" is 0 in a model of format 1.  They cover the design_unabsorbed_terms().
	 */
	double *center;
	double *covariance_root;
	int nfree;
	double *free_directions;

	/* By part, as design_parts() lists them.  NULL in a model of format 1, or without estimates. */
	PartFit *parts;

	/* What other rules for unseen levels and missing values would need; see averages.h. */
	const double *term_means; /* only while the model is new; it may be NULL */
	const double *averages;	  /* only in a model that was read; NULL if it has none */

	/* By part: its Wald test, if that was made in training for want of a covariance; else NULL. */
	double *test_chi_squares;
	double *test_df;

	/* What AIC counts: the rank, less what penalties take from it.  In format 1 it is the rank. */
	double effective_rank;

	/* These are described at Fit, and are kept only in a glm_model. */
	double pearson;
	double shape_std_err;

	/*
	 * These are described at Fit.  The rows that the first two count are in "n_skipped", and not in
	 * "n".  Their levels are not in the design.
	 */
	int64 nsingletons;
	int64 nperfect_rows;
	double absorbed_deviance;

	bool has_robust_f; /* never true in a model of format 1 */
	double robust_f;
	List *separated;	   /* the names of the terms that have no finite estimate */
	PenaltySearch *search; /* NULL unless cross-validated */
} Model;

/*
 * A model's SQL value, taken apart.  "values" is indexed by ModelField, and none of them is NULL.
 */
typedef struct ModelFields
{
	const Family *type_family; /* see model_type_family() */
	Datum values[NUM_MODEL_FIELDS];
} ModelFields;

/* Writes the models of one call site, and reuses the parts that they have in common. */
typedef struct ModelWriter ModelWriter;

extern const char *const fit_status_names[FIT_IMPORTED + 1];

static inline const Options *
model_options(const Model *model)
{
	return &model->design.spec->options;
}

static inline const Family *
model_family(const Model *model)
{
	return model_options(model)->fit.family;
}

/* Does the type of model that holds this family have a field? */
static inline bool
model_type_has_field(const Family *family, ModelField field)
{
	return field == FIELD_CLASSES ? family_has_classes(family)
								  : field != FIELD_FAMILY || family->is_generalized;
}

/* Did the fit produce coefficients that can be used?  They need not have converged. */
static inline bool
model_has_estimates(const Model *model)
{
	return model->status != FIT_NO_ROWS && model->status != FIT_ONE_CLASS &&
		   model->status != FIT_DIVERGED;
}

extern ModelWriter *model_writer_create(Oid type, MemoryContext context);
extern Datum model_write(ModelWriter *writer, const Model *model, MemoryContext result_context);
extern Datum model_put_together(const ModelFields *fields, TupleDesc descriptor);

extern const Family *model_type_family(TupleDesc descriptor);
extern void model_take_apart(HeapTupleHeader value, ModelFields *fields);
extern Model *model_read_fields(const ModelFields *fields, bool whole, const Design *design);
extern Model *model_read(Datum value);
extern NORETURN void report_altered_type(TupleDesc descriptor);

extern void refuse_imported(const Model *model, const char *lacking);

extern Jsonb *design_to_json(const Design *design);
extern void design_from_json(Design *design, Jsonb *json, const Family *type_family);

#endif
