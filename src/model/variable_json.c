/*
 * variable_json.c
 *	  How a model's variable is read from a row, to and from JSON.
 *
 * A variable is an object with a name and a kind.  A computed one also has "operands", which are
 * its columns, and a postfix "program".  In that a number is a constant, [n] is the nth operand,
 * and a string is an operation.  A cut() has "breaks" too, with null for an infinite one.  A
 * combination has "operands" alone.
 */
#include "postgres.h"

#include <math.h>

#include "base/datums.h"
#include "input/expression.h"
#include "input/members.h"
#include "model/variable_json.h"

static void
write_expression(StringInfo json, const Expression *expression)
{
	appendStringInfoString(json, ",\"operands\":[");
	for (int i = 0; i < expression->noperands; i++)
		variable_write(json, &expression->operands[i]);
	appendStringInfoChar(json, ']');
	if (expression->length == 0)
		return;
	appendStringInfoString(json, ",\"program\":[");
	for (int i = 0; i < expression->length; i++)
	{
		const Instruction *instruction = &expression->program[i];

		if (instruction->opcode == OP_CONSTANT)
			json_number(json, instruction->constant);
		else if (instruction->opcode == OP_OPERAND)
		{
			json_separate(json);
			appendStringInfo(json, "[%d]", instruction->operand + 1);
		}
		else
			json_string(json, operations[instruction->opcode].name);
	}
	appendStringInfoChar(json, ']');
	if (expression->nbreaks > 0)
		json_numbers(json, "breaks", expression->breaks, expression->nbreaks);
}

/* Append a variable as the start of a JSON object, which the caller must close. */
void
variable_write_open(StringInfo json, const Variable *variable)
{
	json_separate(json);
	appendStringInfoChar(json, '{');
	json_key(json, "name");
	json_string(json, variable->name);
	json_key(json, "kind");
	json_string(json, kind_name(variable->kind));
	if (variable->variant)
	{
		json_key(json, "type");
		json_string(json, variant_name(variable->variant));
	}
	if (variable->expression)
		write_expression(json, variable->expression);
}

/* Append a variable as a whole JSON object. */
void
variable_write(StringInfo json, const Variable *variable)
{
	variable_write_open(json, variable);
	appendStringInfoChar(json, '}');
}

static Variant
read_variant(JsonbContainer *object, const Variable *variable)
{
	const char *name = member_string(object, "type");

	for (Variant variant = VARIANT_NONE + 1; variant < NUM_VARIANTS; variant++)
	{
		if (strcmp(name, variant_name(variant)) == 0 && variant_kind(variant) == variable->kind)
			return variant;
	}
	report_malformed_model(psprintf("Column \"%s\" is of the wrong type.", variable->name));
}

/* Read a column's name and kind.  The kinds that are accepted are those up to "last_kind". */
static Variable
read_column(JsonbContainer *object, ValueKind last_kind)
{
	Variable variable = {.name = member_string(object, "name")};
	const char *kind = member_string(object, "kind");

	while (strcmp(kind, kind_name(variable.kind)) != 0)
	{
		if (variable.kind++ == last_kind)
			report_malformed_model(psprintf("Column \"%s\" is of the wrong kind.", variable.name));
	}
	if (member_find(object, "type"))
		variable.variant = read_variant(object, &variable);
	return variable;
}

static void
require(bool valid)
{
	if (!valid)
		report_malformed_model("It has an invalid expression.");
}

/* Return a member that must be an array of "least" to "most" elements, and set *count. */
static JsonbContainer *
member_array(JsonbContainer *object, const char *key, int least, int most, int *count)
{
	JsonbContainer *array = as_array(member_find(object, key), key);

	*count = (int) JsonContainerSize(array);
	require(*count >= least && *count <= most);
	return array;
}

static Instruction
read_instruction(const JsonbValue *value, int noperands)
{
	Instruction instruction = {.opcode = OP_CONSTANT};

	if (value->type == jbvString)
	{
		const char *name = as_string(value, "program");

		instruction.opcode = OP_NEGATE;
		while (strcmp(operations[instruction.opcode].name, name) != 0)
			require(++instruction.opcode < NUM_OPCODES);
	}
	else if (value->type == jbvBinary)
	{
		const JsonbValue *number = getIthJsonbValueFromContainer(as_array(value, "program"), 0);

		instruction.opcode = OP_OPERAND;
		instruction.operand = as_integer(number, "program", 1, noperands) - 1;
	}
	else
	{
		instruction.constant = as_number(value, "program");
		require(instruction.constant >= 0);
	}
	return instruction;
}

/* Read the program, and check that it never lacks a value and leaves just one. */
static void
read_program(Expression *expression, JsonbContainer *object)
{
	JsonbContainer *program = member_array(object, "program", expression->noperands,
										   MAX_INSTRUCTIONS, &expression->length);
	int depth = 0;

	expression->program = palloc(expression->length * sizeof(Instruction));
	for (int i = 0; i < expression->length; i++)
	{
		expression->program[i] =
			read_instruction(getIthJsonbValueFromContainer(program, i), expression->noperands);
		depth += 1 - opcode_arity(expression->program[i].opcode);
		require(depth > 0);
	}
	require(depth == 1);
}

static void
read_breaks(Expression *expression, JsonbContainer *object)
{
	int count;
	JsonbContainer *array = member_array(object, "breaks", 2, MAX_BREAKS, &count);
	double *breaks = palloc(count * sizeof(double));

	for (int i = 0; i < count; i++)
	{
		const JsonbValue *value = getIthJsonbValueFromContainer(array, i);

		if (value->type == jbvNull)
			breaks[i] = i == 0 ? -INFINITY : INFINITY;
		else
			breaks[i] = as_number(value, "breaks");
		require(i == 0 || breaks[i - 1] < breaks[i]);
	}
	expression_set_breaks(expression, breaks, count);
}

static Expression *
read_expression(JsonbContainer *object)
{
	Expression *expression = palloc0(sizeof(Expression));
	bool is_combination = !member_find(object, "program");
	JsonbContainer *operands =
		member_array(object, "operands", 1, MAX_INSTRUCTIONS, &expression->noperands);

	expression->operands = palloc(expression->noperands * sizeof(Variable));
	for (int i = 0; i < expression->noperands; i++)
	{
		Variable *operand = &expression->operands[i];

		*operand = read_column(as_object(getIthJsonbValueFromContainer(operands, i), "operands"),
							   is_combination ? KIND_OTHER : KIND_BOOLEAN);
		operand->categorical = is_combination;
		require(operand->kind != KIND_ARRAY);
	}
	if (is_combination)
		return expression;
	read_program(expression, object);
	if (member_find(object, "breaks"))
		read_breaks(expression, object);
	return expression;
}

/*
 * Read a variable's name, kind and expression, into the current memory context.  The kinds that are
 * accepted are those up to "last_kind".  Anything invalid is reported as a malformed model.
 */
Variable
variable_read(JsonbContainer *object, ValueKind last_kind)
{
	Variable variable = read_column(object, last_kind);

	if (member_find(object, "program") || member_find(object, "operands"))
	{
		variable.expression = read_expression(object);
		require(variable.kind == expression_kind(variable.expression) && !variable.variant);
		require(!variable_is_combination(&variable) ||
				(last_kind == KIND_OTHER && member_flag(object, "absorbed")));
	}
	return variable;
}
