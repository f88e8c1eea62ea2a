/*
 * times.h
 *	  Dates, times, timestamps and intervals as numbers.
 */
#ifndef PGFIT_TIMES_H
#define PGFIT_TIMES_H

#include "input/variable.h"

extern double time_number(Datum datum, Oid type);
extern double time_parse(const char *text, const Variable *variable);
extern char *time_spelling(double number, ValueKind kind);

#endif
