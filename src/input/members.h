/*
 * members.h
 *	  Reading the members of a model's JSON fields, any of which a user may have edited.
 */
#ifndef PGFIT_MEMBERS_H
#define PGFIT_MEMBERS_H

#include "utils/jsonb.h"

#include "base/compat.h"

extern NORETURN void report_malformed_model(const char *detail);

extern JsonbValue *member_find(JsonbContainer *object, const char *key);
extern JsonbContainer *as_object(const JsonbValue *value, const char *key);
extern JsonbContainer *as_array(const JsonbValue *value, const char *key);
extern char *as_string(const JsonbValue *value, const char *key);
extern double as_number(const JsonbValue *value, const char *key);
extern int as_integer(const JsonbValue *value, const char *key, int least, int most);

extern char *member_string(JsonbContainer *object, const char *key);
extern bool member_flag(JsonbContainer *object, const char *key);
extern double *member_numbers(JsonbContainer *object, const char *key, int count);

#endif
