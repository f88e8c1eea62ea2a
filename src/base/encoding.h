/*
 * encoding.h
 *	  Text in a form that does not depend on the database's encoding.
 *
 * The portable form is UTF-8.  A SQL_ASCII database is the exception: its bytes could be in any
 * encoding, so they are left alone.
 */
#ifndef PGFIT_ENCODING_H
#define PGFIT_ENCODING_H

#include "mb/pg_wchar.h"

static inline int
portable_encoding(void)
{
	return GetDatabaseEncoding() == PG_SQL_ASCII ? PG_SQL_ASCII : PG_UTF8;
}

/*
 * Convert text from the database's encoding to the portable one.  The result is the argument itself
 * if no conversion is needed, and otherwise is palloc'd.
 */
static inline const char *
portable_text(const char *text)
{
	return pg_server_to_any(text, (int) strlen(text), portable_encoding());
}

#endif
