/*
 * encoding.h
 *	  Text in a form that does not depend on the database's encoding.
 *
 * That is UTF-8, except in a SQL_ASCII database, whose bytes could be anything and are left alone.
 */
#ifndef PGFIT_ENCODING_H
#define PGFIT_ENCODING_H

#include "mb/pg_wchar.h"

static inline int
portable_encoding(void)
{
	return GetDatabaseEncoding() == PG_SQL_ASCII ? PG_SQL_ASCII : PG_UTF8;
}

/* This may return its argument. */
static inline const char *
portable_text(const char *text)
{
	return pg_server_to_any(text, (int) strlen(text), portable_encoding());
}

#endif
