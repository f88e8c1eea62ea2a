/*
 * model.h
 *	  A fitted model, and its SQL value.  docs/format.md describes that value.
 */
#ifndef PGFIT_MODEL_H
#define PGFIT_MODEL_H

#include "access/htup.h"
#include "access/tupdesc.h"

#include "encode/terms.h"
#include "input/members.h"

#define MODEL_FORMAT 2

/* The composite types' fields, in order.  A model of a number has no classes. */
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
 * Arrays over terms are numbered as the design numbers them, so they start with the constant
 * even if the user does not see it.  NaN stands for NULL.
 */
typedef struct Model
{
	FitStatus status;
	Design design;
	int nclasses;
	const char **classes;
	int nscores;  /* one for each class if multinomial, else 1 */
	double *coef; /* by score, then term; NaN if aliased */

	/* With one class: the probability of the last of "classes", or NaN if it is unknown. */
	double certainty;

	/* Scoring needs nothing below. */
	int64 n;
	int64 n_skipped;
	const char **terms; /* of a model that was read */
	double *std_err;
	double loss;
	int iterations;
	int nhistory;
	double *history;
	FitStatistics statistics;
	double *center; /* see Fit; NULL if the covariance was not kept */
	double *covariance_root;
	int nfree; /* see Fit; format 1 did not record these */
	double *free_directions;
	bool has_robust_f; /* nor this */
	double robust_f;
	List *separated;	   /* the names of the terms that have no finite estimate */
	PenaltySearch *search; /* NULL unless cross-validated */
} Model;

/* A model's SQL value, taken apart. */
typedef struct ModelFields
{
	bool has_classes;
	Datum values[NUM_MODEL_FIELDS];
} ModelFields;

/* Writes the models of one call site, and reuses the parts that they have in common. */
typedef struct ModelWriter ModelWriter;

extern const char *const fit_status_names[FIT_NO_ROWS + 1];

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

static inline bool
model_has_estimates(const Model *model)
{
	return model->status != FIT_NO_ROWS && model->status != FIT_ONE_CLASS &&
		   model->status != FIT_DIVERGED;
}

extern ModelWriter *model_writer_create(Oid type, MemoryContext context);
extern Datum model_write(ModelWriter *writer, const Model *model, MemoryContext result_context);

extern bool model_type_has_classes(TupleDesc descriptor);
extern void model_take_apart(HeapTupleHeader value, ModelFields *fields);
extern Model *model_read_fields(const ModelFields *fields, bool whole, const Design *design);
extern Model *model_read(Datum value);
extern NORETURN void report_altered_type(TupleDesc descriptor);

extern Jsonb *design_to_json(const Design *design);
extern void design_from_json(Design *design, Jsonb *json, bool has_classes);

#endif
