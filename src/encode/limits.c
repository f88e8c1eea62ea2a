/*
 * limits.c
 *	  Refusing, as the rows arrive, a model that is too large or that is plainly a mistake.
 *
 * In each function, "seen" is the design of a group that is still taking rows.  It has only the
 * numbers of levels and the lengths of arrays, and "dictionary" has the levels themselves.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "base/notices.h"
#include "base/settings.h"
#include "encode/labels.h"
#include "encode/limits.h"
#include "encode/smooth.h"
#include "encode/terms.h"

/*
 * A text column is taken for numbers that were loaded as text if more than NUMERIC_TEXT_LEVELS of
 * its levels are numbers, and there are so few others that they look like markers such as "N/A".
 * Fewer numbers than that are often codes.
 */
#define NUMERIC_TEXT_LEVELS 20
#define NUMBERS_PER_MARKER 5

/* Is this trimmed text a number as a spreadsheet might show it, such as 1,250, $3.50 or 12%? */
static bool
looks_like_number(const char *text, int length)
{
	char *bare = palloc(length + 1);
	int count = 0;
	double number;
	bool found;

	for (int i = 0; i < length; i++)
	{
		if (!strchr(",$%", text[i]))
			bare[count++] = text[i];
	}
	bare[count] = '\0';
	found = text_is_number(bare, &number);
	pfree(bare);
	return found;
}

/* What shows that a text column holds numbers. */
typedef struct NumericText
{
	int nmarkers;		   /* the levels that are not numbers */
	const char *marker;	   /* one of those, or NULL */
	const char *formatted; /* a number that a cast would refuse, or NULL */
} NumericText;

/*
 * Is this category a text column whose levels show that it should have been loaded as numbers?  A
 * column in a function such as factor() is taken as it is.
 */
static bool
find_numeric_text(const Variable *column, const List *levels, NumericText *found)
{
	int nnumbers = 0;
	ListCell *cell;

	*found = (NumericText){0};
	if (column->kind != KIND_TEXT || column->function || list_length(levels) <= NUMERIC_TEXT_LEVELS)
		return false;
	foreach (cell, levels)
	{
		const char *text = ((Level *) lfirst(cell))->spellings->text;
		int length = (int) strlen(text);

		text_trim(&text, &length);
		if (looks_like_number(text, length))
		{
			nnumbers++;
			if (!found->formatted && strpbrk(text, ",$%"))
				found->formatted = pnstrdup(text, length);
		}
		else if (length > 0 && found->nmarkers++ == 0)
			found->marker = pnstrdup(text, length);
	}
	return nnumbers > NUMERIC_TEXT_LEVELS && found->nmarkers * NUMBERS_PER_MARKER <= nnumbers;
}

/* Return a hint on how to have such a column read as numbers, or as levels on purpose. */
static char *
advise_converting(const Variable *column, const NumericText *found)
{
	const char *name = quote_identifier(column->name);

	return psprintf("Convert it in a subquery, %s, or write %s to keep each value as a level.",
					found->formatted
						? "with to_number() or replace()"
						: psprintf("as in NULLIF(trim(%s), %s)::float8", name,
								   quote_literal_cstr(found->marker ? found->marker : "")),
					psprintf(column->smooth ? "s(factor(%s))" : "factor(%s)", name));
}

static void
refuse_numbers_as_text(const Variable *column, const List *levels)
{
	NumericText found;

	if (!find_numeric_text(column, levels, &found))
		return;
	ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
			found.marker
				? errmsg("text column \"%s\" holds numbers, apart from \"%s\"%s", column->name,
						 found.marker,
						 found.nmarkers > 1 ? psprintf(" and %d more", found.nmarkers - 1) : "")
				: errmsg("text column \"%s\" holds only numbers", column->name),
			found.formatted ? errdetail("Some are formatted, like \"%s\".", found.formatted) : 0,
			errhint("%s", advise_converting(column, &found)));
}

/*
 * Raise an error if a category is a text column that should have been loaded as numbers.  In s()
 * its shrunk levels still make a sound model, so that earns at most a notice.
 */
void
check_numbers_as_text(const Design *seen, const Dictionary *dictionary, int variable,
					  bool gives_notices)
{
	const Variable *column = &seen->spec->formula.variables[variable];
	NumericText found;

	if (!column->smooth)
		refuse_numbers_as_text(column, dictionary->levels[variable]);
	else if (gives_notices && find_numeric_text(column, dictionary->levels[variable], &found) &&
			 notice_count(NOTICE_NUMBERS_AS_LEVELS, 1))
		notice_explain(NOTICE_NUMBERS_AS_LEVELS,
					   psprintf("Column \"%s\" gets no curve.", column->name),
					   advise_converting(column, &found));
}

/* Return advice, without a full stop, on how to get fewer terms from a variable. */
static const char *
advise_fewer_terms(const Spec *spec, int variable)
{
	if (variable == spec->formula.ninputs)
		return "Use a label with fewer classes, or linreg_fit if it is a quantity";
	if (spec->array_form)
		return "Pass a shorter array";
	return psprintf("%s%s", advise_leaving_out(&spec->formula.variables[variable]),
					spec->formula.variables[variable].categorical ? ", or group its values" : "");
}

/*
 * Raise the error for a model that has grown past pgfit.max_terms.  It names the variable with the
 * most levels or elements.
 */
void
report_too_many_terms(const Design *seen, const Dictionary *dictionary)
{
	const Formula *formula = &seen->spec->formula;
	int largest = formula->ninputs;

	/* Any label may have two classes, so only those beyond two count against it. */
	int most = list_length(dictionary->levels[largest]) - 2;

	for (int v = 0; v < formula->npredictors; v++)
	{
		int size = formula->variables[v].smooth
					   ? count_positions(seen, v)
					   : Max(seen->learned[v].nlevels,
							 Max(seen->learned[v].width, formula->variables[v].width));

		if (size > most)
		{
			most = size;
			largest = v;
		}
	}
	if (largest < formula->ninputs)
		refuse_numbers_as_text(&formula->variables[largest], dictionary->levels[largest]);
	else
		most += 2;
	ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("column \"%s\" gives the model more than %d terms",
				   formula->variables[largest].name, pgfit_max_terms),
			formula->variables[largest].categorical ? errdetail("It has at least %d levels.", most)
													: 0,
			errhint("%s. A superuser can raise pgfit.max_terms.",
					advise_fewer_terms(seen->spec, largest)));
}

/* Raise an error if the label has a third class, unless the family takes any number. */
static void
check_classes(const Design *seen, const Dictionary *dictionary)
{
	const Spec *spec = seen->spec;
	const List *classes = dictionary->levels[spec->formula.ninputs];

	if (list_length(classes) > 2 && !family_scores_each_class(spec->options.fit.family))
		report_third_class(spec, classes);
}

/* Raise an error if the rows so far have too many classes, levels or terms. */
void
check_limits(const Design *seen, const Dictionary *dictionary)
{
	const Spec *spec = seen->spec;
	double count = terms_count(seen);

	check_classes(seen, dictionary);
	if (family_scores_each_class(spec->options.fit.family))
		count = Max(count, 1) * Max(list_length(dictionary->levels[spec->formula.ninputs]), 1);
	if (count > pgfit_max_terms)
		report_too_many_terms(seen, dictionary);

	/* Levels can pile up without making terms, as in an interaction with a single level. */
	for (int i = 0; i < spec->formula.ncategorical; i++)
	{
		int v = spec->formula.categorical[i];

		if (!spec->formula.variables[v].smooth && seen->learned[v].nlevels > pgfit_max_terms + 1)
			report_too_many_terms(seen, dictionary);
	}
}
