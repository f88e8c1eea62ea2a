/*
 * limits.c
 *	  Refusing, as the rows arrive, a model that is too large or that is plainly a mistake.
 *
 * In each function, "seen" is the design of a group that is still taking rows.  It has only the
 * numbers of levels and the lengths of arrays, and "dictionary" has the levels themselves.
 */
#include "postgres.h"

#include "miscadmin.h"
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
	if (column->kind != KIND_TEXT || column->function || column->set ||
		list_length(levels) <= NUMERIC_TEXT_LEVELS)
		return false;
	foreach (cell, levels)
	{
		const char *text = ((Level *) lfirst(cell))->spellings->text;
		int length = (int) strlen(text);

		CHECK_FOR_INTERRUPTS();
		if (found->nmarkers * NUMBERS_PER_MARKER > list_length(levels))
			return false;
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

/* Return a sentence on the fits that could take all of a variable's terms, or an empty string. */
static const char *
advise_sparse_fit(const Design *seen, int v)
{
	const Variable *variable = &seen->spec->formula.variables[v];
	const char *name = variable->expression ? variable->name : quote_identifier(variable->name);

	if (seen->needs_products)
		return " Partials, shards and the windows of a linear fit have this limit even with a penalty.";
	if (variable->smooth || v >= seen->spec->formula.npredictors)
		return "";
	if (seen->spec->formula.nabsorbed > 0)
		return variable->categorical && !variable->set ? " To keep it, put it after the \"|\"."
													   : "";
	if (variable->set)
		return " To keep it, set the option \"l2\" or \"l1\", or drop rare elements with the option \"min_count\".";
	if (!variable->categorical)
		return " To keep it, set the option \"l2\" or \"l1\".";
	return psprintf(
		" To keep it, set the option \"l2\" or \"l1\", absorb it with \"| %s\", shrink it with \"(1 | %s)\", or merge rare levels with the option \"min_count\".",
		name, name);
}

/* Return a sentence on "min_count" if that could make a variable small enough, or else "". */
static const char *
advise_min_count(const Design *seen, int v)
{
	const Formula *formula = &seen->spec->formula;

	return v < formula->npredictors && formula->variables[v].categorical &&
				   !formula->variables[v].absorbed &&
				   seen->learned[v].nlevels < pgfit_max_sparse_terms
			   ? " To keep it, set or raise the option \"min_count\"."
			   : "";
}

/* Return the number of a predictor's levels, positions or elements. */
static int
predictor_size(const Design *seen, int v)
{
	const Variable *variable = &seen->spec->formula.variables[v];

	if (variable->smooth)
		return count_positions(seen, v);
	return Max(seen->learned[v].nlevels, Max(seen->learned[v].width, variable->width));
}

/* Return the s() category with the most levels, or -1 if there is none. */
static int
find_largest_shrunk(const Design *seen)
{
	const Formula *formula = &seen->spec->formula;
	int largest = -1;

	for (int i = 0; i < formula->ncategorical; i++)
	{
		int v = formula->categorical[i];

		if (formula->variables[v].smooth &&
			(largest < 0 || predictor_size(seen, v) > predictor_size(seen, largest)))
			largest = v;
	}
	return largest;
}

/*
 * Raise the error for a model that has grown past pgfit.max_terms, if "is_square" is set, or else
 * past pgfit.max_sparse_terms.  It names the variable that counts most against that limit.
 */
void
report_too_many_terms(const Design *seen, const Dictionary *dictionary, bool is_square)
{
	const Formula *formula = &seen->spec->formula;
	int exempt = is_square ? find_largest_shrunk(seen) : -1;
	int largest = formula->ninputs;
	int nclasses = list_length(dictionary->levels[largest]);

	/* Any label may have two classes, so only those beyond two count against it. */
	int most = nclasses - 2;

	for (int v = 0; v < formula->npredictors; v++)
	{
		if (v != exempt && !(is_square && formula->variables[v].absorbed) &&
			predictor_size(seen, v) > most)
		{
			most = predictor_size(seen, v);
			largest = v;
		}
	}
	if (largest < formula->ninputs)
		refuse_numbers_as_text(&formula->variables[largest], dictionary->levels[largest]);
	else
		most += 2;
	ereport(
		ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		errmsg("column \"%s\" gives the model more than %d terms", formula->variables[largest].name,
			   is_square ? pgfit_max_terms : pgfit_max_sparse_terms),
		formula->variables[largest].categorical
			? errdetail("It has at least %d levels%s.", most,
						nclasses > 2 && largest < formula->ninputs
							? psprintf(" for each of at least %d classes", nclasses)
							: "")
			: 0,
		errhint("%s.%s%s A superuser can raise %s.", advise_fewer_terms(seen->spec, largest),
				largest < formula->ninputs ? advise_using_words(&formula->variables[largest]) : "",
				is_square ? advise_sparse_fit(seen, largest) : advise_min_count(seen, largest),
				is_square ? "pgfit.max_terms" : "pgfit.max_sparse_terms"));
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

/* Raise an error if too many levels wait for the option "min_count" to merge or drop them. */
static void
check_unmerged_levels(const Variable *variable, const List *levels)
{
	if (variable->has_min_count && list_length(levels) > pgfit_max_sparse_terms)
		ereport(
			ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("column \"%s\" has more than %d levels", variable->name, pgfit_max_sparse_terms),
			errdetail("The option \"min_count\" must count them all before it can merge any."),
			errhint("%s, or group its values. A superuser can raise pgfit.max_sparse_terms.",
					advise_leaving_out(variable)));
}

/* Raise an error if the rows so far have too many classes, levels or terms. */
void
check_limits(const Design *seen, const Dictionary *dictionary)
{
	const Spec *spec = seen->spec;
	int nscores = 1;
	double nsquare = terms_count_square(seen);
	bool is_square = !options_allow_sparse(&spec->options) || seen->needs_products;

	check_classes(seen, dictionary);
	for (int v = 0; v < spec->formula.npredictors; v++)
		check_unmerged_levels(&spec->formula.variables[v], dictionary->levels[v]);
	if (family_scores_each_class(spec->options.fit.family))
		nscores = Max(list_length(dictionary->levels[spec->formula.ninputs]), 1);

	/* Even a sparse fit has work for each pair of classes. */
	if (Max(nsquare, 1) * nscores > pgfit_max_terms)
		report_too_many_terms(seen, dictionary, true);
	if (terms_count(seen) * nscores > pgfit_max_sparse_terms)
		report_too_many_terms(seen, dictionary, false);

	/* Levels can pile up without making terms, as in an interaction with a single level. */
	for (int i = 0; i < spec->formula.ncategorical; i++)
	{
		int v = spec->formula.categorical[i];

		if (!spec->formula.variables[v].smooth && !spec->formula.variables[v].absorbed &&
			seen->learned[v].nlevels > (is_square ? pgfit_max_terms : pgfit_max_sparse_terms) + 1)
			report_too_many_terms(seen, dictionary, is_square);
	}
}
