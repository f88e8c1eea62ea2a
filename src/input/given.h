/*
 * given.h
 *	  The options as they were given: a JSON value for each key.
 */
#ifndef PGFIT_GIVEN_H
#define PGFIT_GIVEN_H

#include "nodes/pg_list.h"
#include "utils/jsonb.h"

#include "base/compat.h"
#include "solve/family/family.h"

typedef enum Key
{
	KEY_L2,
	KEY_L1,
	KEY_FOLDS,
	KEY_STANDARDIZE,
	KEY_SOLVER,
	KEY_LEARNING_RATE,
	KEY_MAX_ITER,
	KEY_TOL,
	KEY_INTERCEPT,
	KEY_NAMES,
	KEY_WEIGHTS,
	KEY_WEIGHT_TYPE,
	KEY_POSITIVE,
	KEY_REFERENCE,
	KEY_MULTINOMIAL,
	KEY_FIRTH,
	KEY_ERRORS,
	KEY_CLUSTER,
	KEY_COVARIANCE,
	KEY_MISSING,
	KEY_NULLS,
	KEY_UNSEEN,
	KEY_EXACT_TEXT,
	KEY_PAIRS,
	KEY_FAMILY,
	KEY_LINK,
	KEY_POWER,
	KEY_THETA,
	KEY_MIN_COUNT,
	NUM_KEYS
} Key;

extern const char *const option_names[NUM_KEYS + 1];

/* The value that was given for each key, or jbvNull.  A JSON null counts as not given. */
typedef JsonbValue Given[NUM_KEYS];

static inline bool
is_given(const Given given, Key key)
{
	return given[key].type != jbvNull;
}

extern int find_option_name(const char *const *names, const JsonbValue *string);
extern char *list_option_names(const char *const *names, const char *conjunction);
extern void given_collect(Given given, Jsonb *object);
extern void given_check_names(Jsonb *object, const char *const *names, const char *purpose);
extern JsonbValue *given_take(Jsonb **object, const char *name);
extern NORETURN void report_bad_value(const char *option, const char *expected);
extern NORETURN void report_bad_option(Key key, const char *expected);
extern bool given_boolean(const Given given, Key key, bool otherwise);
extern double given_number(const Given given, Key key, double otherwise);
extern int given_integer(const Given given, Key key, int otherwise, int least, int most);
extern int given_choice(const Given given, Key key, const char *const *names, int otherwise);
extern char *given_scalar_text(const JsonbValue *value, const char *option, const char *expected);
extern char *given_text(const Given given, Key key, const char *expected);
extern List *given_texts(const Given given, Key key, List **keys, const char *expected);

/* In clashes.c. */
struct Options;
extern void refuse_clashes(const struct Options *options, const Given given, const Family *family,
						   bool array_form);

#endif
