/*
 * pass_message.h
 *	  A pass and its result as portable bytes, for rows that are in another process.
 */
#ifndef PGFIT_PASS_MESSAGE_H
#define PGFIT_PASS_MESSAGE_H

#include "base/wire.h"
#include "solve/pass/pass.h"

extern void pass_write(StringInfo message, const Pass *pass, int nterms);
extern Pass pass_read(StringInfo message, const Family *family, int nclasses, int nterms);
extern void pass_result_write(StringInfo message, const PassResult *result, const Pass *pass,
							  int nterms);
extern PassResult pass_result_read(StringInfo message, const Pass *pass, int nterms);

#endif
