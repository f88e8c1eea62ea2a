/*
 * variable_json.h
 *	  How a model's variable is read from a row, to and from JSON.
 */
#ifndef PGFIT_VARIABLE_JSON_H
#define PGFIT_VARIABLE_JSON_H

#include "lib/stringinfo.h"
#include "utils/jsonb.h"

#include "input/variable.h"

extern void variable_write_open(StringInfo json, const Variable *variable);
extern void variable_write(StringInfo json, const Variable *variable);
extern Variable variable_read(JsonbContainer *object, ValueKind last_kind);

#endif
