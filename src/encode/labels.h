/*
 * labels.h
 *	  The errors for a label that does not suit its family.
 */
#ifndef PGFIT_LABELS_H
#define PGFIT_LABELS_H

#include "formula/spec.h"

extern NORETURN void report_bad_response(const Spec *spec, const Reader *reader);
extern NORETURN void report_fractional_class(const Variable *label, double value);
extern NORETURN void report_third_class(const Spec *spec, const List *classes);

#endif
