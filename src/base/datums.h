/*
 * datums.h
 *	  C arrays to and from SQL arrays and JSON.  NaN stands for NULL.
 */
#ifndef PGFIT_DATUMS_H
#define PGFIT_DATUMS_H

#include "lib/stringinfo.h"
#include "utils/array.h"
#include "utils/jsonb.h"

extern Datum doubles_to_shaped_array(const double *values, int ndims, const int *shape);
extern Datum doubles_to_array(const double *values, int count);
extern Datum texts_to_array(const char *const *texts, int count);
extern int array_count(const ArrayType *array);
extern double *array_to_doubles(ArrayType *array);
extern const char **array_to_texts(ArrayType *array);

extern void json_separate(StringInfo json);
extern void json_key(StringInfo json, const char *key);
extern void json_string(StringInfo json, const char *string);
extern void json_number(StringInfo json, double number);
extern void json_numbers(StringInfo json, const char *key, const double *numbers, int count);
extern Jsonb *json_parse(const char *json);

#endif
