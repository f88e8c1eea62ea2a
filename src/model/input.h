/*
 * input.h
 *	  The argument that a scoring function reads: an array, a row, or JSON.
 */
#ifndef PGFIT_INPUT_H
#define PGFIT_INPUT_H

#include "formula/spec.h"

typedef enum InputForm
{
	INPUT_ARRAY,
	INPUT_ROW,
	INPUT_JSON,
	INPUT_TEXT,	  /* text or json that spells an array or JSON, whichever the model takes */
	INPUT_LITERAL /* the same as a C string, which is how an untyped literal reaches type "any" */
} InputForm;

/* How to read the argument that holds the values to be scored. */
typedef struct Input
{
	InputForm form;
	Column column;	  /* the argument's type */
	bool with_label;  /* read the label too, as evaluation does */
	bool with_weight; /* read the model's weight too, if the input has that column */
	NameData weights; /* unless empty, the column to read in place of the model's weight */
	MemoryContext query_context; /* lasts as long as the call site */
} Input;

extern Input *input_describe(Oid type, MemoryContext query_context);
extern bool inputs_are_alike(const Input *a, const Input *b);
extern Coder *input_create_coder(const Input *input, const Spec *spec);
extern void input_read(const Input *input, const Spec *spec, Reader *reader, Datum x);

#endif
