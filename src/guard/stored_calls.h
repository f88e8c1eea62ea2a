/*
 * stored_calls.h
 *	  Finding the calls of a function on whose results stored data relies.
 */
#ifndef PGFIT_STORED_CALLS_H
#define PGFIT_STORED_CALLS_H

#include "catalog/objectaddress.h"
#include "nodes/pg_list.h"

typedef struct StoredCall
{
	Oid function;
	List *arguments;  /* as written: use stored_call_argument() */
	Node *expression; /* all of the expression or function body that the call is in */
} StoredCall;

typedef bool (*StoredCallTest)(const StoredCall *call, const void *argument);

extern List *extension_functions(Oid extension);
extern bool stored_call_find(Oid function, StoredCallTest test, const void *argument,
							 ObjectAddress *owner);
extern Node *stored_call_argument(const StoredCall *call, int number);

#endif
