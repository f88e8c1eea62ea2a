/*
 * variable.h
 *	  A column as a formula uses it.
 */
#ifndef PGFIT_VARIABLE_H
#define PGFIT_VARIABLE_H

/*
 * What a model records about a column's type.  Partials store these numbers, and code tests ranges
 * of them (numbers and booleans, then times, then the rest), so the order must not change.
 */
typedef enum ValueKind
{
	KIND_NUMBER,
	KIND_BOOLEAN,
	KIND_DATE,
	KIND_TIMESTAMP,
	KIND_TIMESTAMPTZ,
	KIND_INTERVAL,
	KIND_TEXT,
	KIND_ENUM,
	KIND_ARRAY,
	KIND_OTHER
} ValueKind;

/* Whether, and how, a column can be read as a set.  Partials store these numbers. */
typedef enum SetForm
{
	SET_NONE,
	SET_OF_ELEMENTS, /* an array */
	SET_OF_LEXEMES	 /* a tsvector, to which the rules for text do not apply */
} SetForm;

/*
 * A type that is read as one of the kinds above, but has its own text and needs its own SQL.  As a
 * category it has KIND_OTHER instead.  Partials store these numbers.
 */
typedef enum Variant
{
	VARIANT_NONE,
	VARIANT_MONEY,	/* a number */
	VARIANT_TIME,	/* the interval since midnight */
	VARIANT_VECTOR, /* this and the rest are pgvector's, and are arrays */
	VARIANT_HALFVEC,
	VARIANT_SPARSEVEC,
	NUM_VARIANTS
} Variant;

/* A column that the formula uses in two ways, as in x + factor(x), is two variables. */
typedef struct Variable
{
	const char *name; /* of the column */
	ValueKind kind;
	Variant variant;  /* of the column that was read in training */
	bool categorical; /* it is read as a category, rather than as numbers */

	/* A set is a category of which a row has any number of levels.  "kind" is its elements'. */
	SetForm set;

	/* The function that the formula applies to it, or NULL.  A stored model omits factor(). */
	const struct Transform *function;

	/*
	 * If it is computed from columns, as log(price) is, this says how.  "name" is then the
	 * expression as R would print it, and "kind" is that of the result.
	 */
	const struct Expression *expression;

	/* How its terms show a function that has arguments, as in "ns(age, 4)"; or NULL. */
	const char *title;

	/* For poly() and ns(): how many values the number becomes, and any inner knots given. */
	int width;
	const double *knots; /* width - 1 of them, ascending; or NULL */

	bool smooth;   /* it is in s(): a curve or, if it is a category, shrunk levels */
	bool absorbed; /* it is a category after the formula's "|"; see formula/absorbed.h */

	bool has_min_count; /* the option "min_count" applies to its levels; see rare_levels.c */

	/* In training, the reference level that the options name, if any. */
	const char *reference;
} Variable;

/* Is it a date, a timestamp of either kind or an interval? */
static inline bool
kind_is_time(ValueKind kind)
{
	return kind >= KIND_DATE && kind <= KIND_INTERVAL;
}

static inline bool
kind_is_text(ValueKind kind)
{
	return kind == KIND_TEXT || kind == KIND_ENUM;
}

/* The name by which models and messages call a kind. */
static inline const char *
kind_name(ValueKind kind)
{
	static const char *const names[KIND_OTHER + 1] = {
		"number",	"boolean", "date", "timestamp", "timestamptz",
		"interval", "text",	   "enum", "array",		"other"};

	return names[kind];
}

static inline bool
variant_is_pgvector(Variant variant)
{
	return variant >= VARIANT_VECTOR;
}

/* The kind as which a variant other than VARIANT_NONE is read. */
static inline ValueKind
variant_kind(Variant variant)
{
	if (variant_is_pgvector(variant))
		return KIND_ARRAY;
	return variant == VARIANT_MONEY ? KIND_NUMBER : KIND_INTERVAL;
}

/* The name of a variant's SQL type.  Models store this name. */
static inline const char *
variant_name(Variant variant)
{
	static const char *const names[NUM_VARIANTS] = {"",		  "money",	 "time",
													"vector", "halfvec", "sparsevec"};

	return names[variant];
}

/* Have a variable read as a category.  A variant is then compared by its text. */
static inline void
variable_make_category(Variable *variable)
{
	variable->categorical = true;
	if (variable->variant)
		variable->kind = KIND_OTHER;
	variable->variant = VARIANT_NONE;
}

/* What a message calls the values of a variable's column. */
static inline const char *
variable_kind_name(const Variable *variable)
{
	if (variable->set == SET_OF_LEXEMES)
		return "tsvector";
	if (variable->variant)
		return variant_name(variable->variant);
	return variable->set ? psprintf("%s array", kind_name(variable->kind))
						 : kind_name(variable->kind);
}

#endif
