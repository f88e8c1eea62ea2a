/*
 * wire.h
 *	  Portable binary messages: big-endian numbers and UTF-8 text, with a version and a checksum.
 */
#ifndef PGFIT_WIRE_H
#define PGFIT_WIRE_H

#include "libpq/pqformat.h"

#include "base/compat.h"

/* The format that this version writes.  It reads all earlier formats too. */
#define WIRE_FORMAT 2

/* The byte in a message's header that says what it holds.  Stored partials contain it. */
typedef enum WireKind
{
	WIRE_PARTIAL = 'P',
	WIRE_REQUEST = 'Q', /* to a shard */
	WIRE_REPLY = 'R'	/* from a shard */
} WireKind;

extern void wire_begin(StringInfo message, WireKind kind);
extern void wire_put_text(StringInfo message, const char *text);
extern void wire_put_doubles(StringInfo message, const double *values, Size count);
extern bytea *wire_end(StringInfo message);

extern int wire_open(StringInfo message, const bytea *bytes, WireKind kind);
extern const char *wire_get_bytes(StringInfo message, Size count);
extern int wire_get_int(StringInfo message, int least, int most);
extern int64 wire_get_count(StringInfo message);
extern uint64 wire_get_bits(StringInfo message);
extern double wire_get_double(StringInfo message);
extern double wire_get_any_double(StringInfo message);
extern double *wire_get_any_doubles(StringInfo message, Size count);
extern double *wire_get_doubles(StringInfo message, Size count);
extern char *wire_get_text(StringInfo message);
extern void wire_close(StringInfo message);
extern void wire_require(bool valid, const char *detail);

#endif
