/*
 * limits.h
 *	  Refusing, as the rows arrive, a model that is too large or that is plainly a mistake.
 */
#ifndef PGFIT_LIMITS_H
#define PGFIT_LIMITS_H

#include "encode/design.h"

extern void check_limits(const Design *seen, const Dictionary *dictionary);
extern void check_numbers_as_text(const Design *seen, const Dictionary *dictionary, int variable,
								  bool gives_notices);
extern NORETURN void report_too_many_terms(const Design *seen, const Dictionary *dictionary,
										   bool is_square);

#endif
