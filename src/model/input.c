/*
 * input.c
 *	  The argument that a scoring function reads: an array, a row, or JSON.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "base/datums.h"
#include "model/input.h"

/*
 * Describe how to read an argument of this type, without its label or weight.  The result is
 * allocated in "query_context".
 */
Input *
input_describe(Oid type, MemoryContext query_context)
{
	Input *input = MemoryContextAllocZero(query_context, sizeof(Input));

	input->column = column_of_type(ARRAY_FORM_FEATURES, type == UNKNOWNOID ? TEXTOID : type, 0);
	input->query_context = query_context;
	if (type == UNKNOWNOID)
		input->form = INPUT_LITERAL;
	else if (type_is_rowtype(type))
		input->form = INPUT_ROW;
	else if (input->column.read_as == JSONBOID)
		input->form = INPUT_JSON;
	else
		input->form = input->column.kind == KIND_TEXT || input->column.read_as == JSONOID
						  ? INPUT_TEXT
						  : INPUT_ARRAY;
	return input;
}

/* Can a scorer that was made for one of these inputs serve the other? */
bool
inputs_are_alike(const Input *a, const Input *b)
{
	return a->form == b->form && a->column.type == b->column.type &&
		   a->column.read_as == b->column.read_as && a->column.kind == b->column.kind &&
		   a->with_label == b->with_label && a->with_weight == b->with_weight &&
		   strcmp(NameStr(a->weights), NameStr(b->weights)) == 0;
}

/*
 * Check that this form of input suits the model.  If the argument is itself the model's one array,
 * tell the reader its type.
 */
static void
bind_input(const Input *input, bool array_form, Reader *reader)
{
	Column literal = column_of_type(ARRAY_FORM_FEATURES, FLOAT8ARRAYOID, 0);

	if (array_form && input->form == INPUT_ROW)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("the model was trained on arrays, and cannot score a row"),
				errhint("Pass an array of the same features."));
	if (!array_form && input->form == INPUT_ARRAY)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("the model was trained on rows, and cannot score an array"),
				errhint("Pass a row, as in t.*, or a jsonb object."));
	if (array_form && input->with_label)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("the model was trained on arrays, and needs the label as an argument"),
				errhint("Pass the model, the label and the features, in that order."));
	if (array_form && input->form != INPUT_JSON)
		reader_bind(reader, 0, input->form == INPUT_ARRAY ? &input->column : &literal);
}

/* Let a JSON object lack the keys of the predictors, and of their expressions' columns. */
static void
allow_absent_predictors(Reader *reader, const Formula *formula)
{
	reader->noptional = formula->npredictors;
	for (int v = 0; v < formula->npredictors; v++)
	{
		if (formula->variables[v].expression)
			reader->operands->noptional += formula->variables[v].expression->noperands;
	}
}

/*
 * Create a coder, in the current memory context, that reads this input for a stored model's spec.
 * It is an error if the model cannot take such an input.
 */
Coder *
input_create_coder(const Input *input, const Spec *spec)
{
	const Formula *formula = &spec->formula;
	const char *weights =
		NameStr(input->weights)[0] ? NameStr(input->weights) : spec->options.weights;
	bool weighted = input->with_weight && weights;
	Variable *variables = palloc((formula->nvariables + 1) * sizeof(Variable));
	Coder *coder;

	/* A stored formula ends with the label, so the weight is added after it. */
	memcpy(variables, formula->variables, formula->nvariables * sizeof(Variable));
	variables[formula->nvariables] = (Variable){.name = weights, .kind = KIND_NUMBER};

	/* A class that is passed as an argument is a name, even if the model was trained on counts. */
	if (formula->has_counts && !input->with_label && family_has_classes(spec->options.fit.family))
		variables[formula->ninputs] = (Variable){
			.name = formula_label(formula)->name, .kind = KIND_TEXT, .categorical = true};
	coder = coder_create(variables, formula->nvariables + weighted, &spec->options);
	reader_limit(coder->reader, input->with_label ? formula->nvariables : formula->ninputs);
	coder->reader->weight = weighted ? formula->nvariables : -1;
	coder->reader->weight_is_optional = weighted;
	if (spec->options.nulls == NULLS_IMPUTE)
		allow_absent_predictors(coder->reader, formula);
	bind_input(input, spec->array_form, coder->reader);
	return coder;
}

/*
 * Read a JSON array or a vector's string for a model of arrays, or an object for a model of rows.
 */
static void
read_json(const Spec *spec, Reader *reader, Jsonb *json)
{
	JsonbValue array = {.type = jbvBinary, .val.binary = {(int) VARSIZE(json), &json->root}};

	if (spec->array_form && JB_ROOT_IS_SCALAR(json) &&
		getIthJsonbValueFromContainer(&json->root, 0)->type == jbvString)
		JsonbExtractScalar(&json->root, &array);
	if (spec->array_form)
		reader_read_json(reader, 0, &array);
	else
		reader_read_object(reader, json);
}

/* Read text as JSON, except that a model of arrays takes '{1,2}' as well as '[1,2]'. */
static pg_noinline void
read_literal(const Spec *spec, Reader *reader, const char *literal)
{
	if (spec->array_form && literal[strspn(literal, " \t\r\n")] != '[')
		reader_read_datum(reader, 0,
						  OidInputFunctionCall(F_ARRAY_IN, (char *) literal, FLOAT8OID, -1), false);
	else
		read_json(spec, reader, json_parse(literal));
}

/*
 * Read the argument "x", which must not be NULL, with the reader of a coder from
 * input_create_coder().  Afterwards the reader may point into "x" and into the current memory
 * context.
 */
void
input_read(const Input *input, const Spec *spec, Reader *reader, Datum x)
{
	reader_begin(reader);
	if (input->form == INPUT_ARRAY)
		reader_read_datum(reader, 0, x, false);
	else if (input->form == INPUT_ROW)
		reader_read_row(reader, DatumGetHeapTupleHeader(x));
	else if (input->form == INPUT_JSON)
		read_json(spec, reader, DatumGetJsonbP(x));
	else if (input->form == INPUT_TEXT)
		read_literal(spec, reader, TextDatumGetCString(x));
	else
		read_literal(spec, reader, DatumGetCString(x));
}
