/*
 * wire.c
 *	  Portable binary messages: big-endian numbers and UTF-8 text, with a version and a checksum.
 *
 * Partials, and the requests and replies of a sharded fit, are bytea values of this form:
 *
 *	  "pgfit" | kind (1 byte) | format (4 bytes) | contents | CRC-32C of all that precedes
 *
 * The checksum catches only accidents.  A user can forge a message, so every function that reads
 * one checks what it reads, and raises an error if the message is too short or a value is invalid.
 */
#include "postgres.h"

#include <limits.h>
#include <math.h>

#include "miscadmin.h"
#include "port/pg_crc32c.h"

#include "base/encoding.h"
#include "base/wire.h"

#define WIRE_MAGIC "pgfit"
#define WIRE_MAGIC_BYTES 5

/* Doubles to convert between checks for interrupts. */
#define WIRE_CHUNK 65536

static uint32
checksum(const char *data, Size size)
{
	pg_crc32c crc;

	INIT_CRC32C(crc);
	COMP_CRC32C(crc, data, size);
	FIN_CRC32C(crc);
	return crc;
}

/* Initialise "message" in the current memory context, and write the header. */
void
wire_begin(StringInfo message, WireKind kind)
{
	pq_begintypsend(message);
	pq_sendbytes(message, WIRE_MAGIC, WIRE_MAGIC_BYTES);
	pq_sendbyte(message, kind);
	pq_sendint32(message, WIRE_FORMAT);
}

/* Append a string in the portable encoding, preceded by its length in bytes. */
void
wire_put_text(StringInfo message, const char *text)
{
	const char *bytes = portable_text(text);
	int length = (int) strlen(bytes);

	pq_sendint32(message, length);
	pq_sendbytes(message, bytes, length);
}

/* Append the exact bits of some doubles.  The count is not written, so the reader must know it. */
void
wire_put_doubles(StringInfo message, const double *values, Size count)
{
	enlargeStringInfo(message, (int) Min(count * sizeof(double), INT_MAX));
	for (Size i = 0; i < count; i++)
	{
		uint64 bits;

		if (i % WIRE_CHUNK == 0)
			CHECK_FOR_INTERRUPTS();
		memcpy(&bits, &values[i], sizeof(bits));
		pq_writeint64(message, bits);
	}
}

/* Append the checksum and return the finished message, which uses the StringInfo's buffer. */
bytea *
wire_end(StringInfo message)
{
	pq_sendint32(message, checksum(message->data + VARHDRSZ, message->len - VARHDRSZ));
	return pq_endtypsend(message);
}

/* Unless "valid", report a malformed message.  The detail is a sentence that says what is wrong. */
void
wire_require(bool valid, const char *detail)
{
	if (!valid)
		ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION), errmsg("malformed partial"),
				errdetail_internal("%s", detail), errhint("Make it again from the rows."));
}

/* Consume "count" bytes and return a pointer to them.  It points into the message, unaligned. */
const char *
wire_get_bytes(StringInfo message, Size count)
{
	Assert(message->cursor <= message->len);
	wire_require(count <= (Size) (message->len - message->cursor), "It ends too soon.");
	message->cursor += (int) count;
	return message->data + message->cursor - count;
}

/* Read a 32-bit integer, which must lie between "least" and "most" inclusive. */
int
wire_get_int(StringInfo message, int least, int most)
{
	uint32 bits;
	int32 value;

	memcpy(&bits, wire_get_bytes(message, sizeof(bits)), sizeof(bits));
	value = (int32) pg_ntoh32(bits);
	wire_require(value >= least && value <= most, "A number in it is out of range.");
	return value;
}

/* Read 64 bits, which may have any value. */
uint64
wire_get_bits(StringInfo message)
{
	uint64 bits;

	memcpy(&bits, wire_get_bytes(message, sizeof(bits)), sizeof(bits));
	return pg_ntoh64(bits);
}

/* Read a 64-bit integer, which must not be negative. */
int64
wire_get_count(StringInfo message)
{
	int64 count = (int64) wire_get_bits(message);

	wire_require(count >= 0, "A count in it is negative.");
	return count;
}

/* Read a double, which may be infinite or NaN. */
double
wire_get_any_double(StringInfo message)
{
	uint64 bits = wire_get_bits(message);
	double value;

	memcpy(&value, &bits, sizeof(value));
	return value;
}

/* Read a double, which must be finite. */
double
wire_get_double(StringInfo message)
{
	double value = wire_get_any_double(message);

	wire_require(isfinite(value), "A number in it is not finite.");
	return value;
}

/*
 * Read any doubles into a palloc'd array.  The count is checked against the message's length
 * first, so a forged count cannot cause a large allocation.
 */
double *
wire_get_any_doubles(StringInfo message, Size count)
{
	const char *bytes;
	double *values;

	wire_require(count <= (message->len - message->cursor) / sizeof(double), "It ends too soon.");
	bytes = wire_get_bytes(message, count * sizeof(double));
	values = palloc(count * sizeof(double));
	CHECK_FOR_INTERRUPTS();
	for (Size i = 0; i < count; i++)
	{
		uint64 bits;

		memcpy(&bits, bytes + i * sizeof(bits), sizeof(bits));
		bits = pg_ntoh64(bits);
		memcpy(&values[i], &bits, sizeof(bits));
	}
	return values;
}

/* The same, for doubles that must be finite. */
double *
wire_get_doubles(StringInfo message, Size count)
{
	double *values = wire_get_any_doubles(message, count);

	for (Size i = 0; i < count; i++)
		wire_require(isfinite(values[i]), "A number in it is not finite.");
	return values;
}

/*
 * Read what wire_put_text() wrote, as a palloc'd string that is valid in the database's encoding.
 */
char *
wire_get_text(StringInfo message)
{
	int length = wire_get_int(message, 0, INT_MAX);
	const char *bytes = wire_get_bytes(message, length);
	char *converted = pg_any_to_server(bytes, length, portable_encoding());

	return converted == bytes ? pnstrdup(bytes, length) : converted;
}

/*
 * Prepare "message" for reading a detoasted bytea, and return its format number.  A wrong kind, a
 * newer format or a wrong checksum is an error.  The bytes are not copied, so they must stay valid
 * while the message is read.
 */
int
wire_open(StringInfo message, const bytea *bytes, WireKind kind)
{
	const char *head;
	uint32 stored;
	int format;

	*message = (StringInfoData){.data = VARDATA_ANY(bytes), .len = (int) VARSIZE_ANY_EXHDR(bytes)};
	head = wire_get_bytes(message, WIRE_MAGIC_BYTES + 1);
	wire_require(memcmp(head, WIRE_MAGIC, WIRE_MAGIC_BYTES) == 0 &&
					 head[WIRE_MAGIC_BYTES] == (char) kind,
				 "It does not start as one does.");
	format = wire_get_int(message, 1, INT_MAX);
	if (format > WIRE_FORMAT)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("partial has format %d, but this version of pgfit reads up to %d", format,
					   WIRE_FORMAT),
				errhint("Upgrade pgfit."));

	message->len -= sizeof(stored);
	memcpy(&stored, message->data + message->len, sizeof(stored));
	wire_require(message->len >= message->cursor &&
					 pg_ntoh32(stored) == checksum(message->data, message->len),
				 "Its checksum is wrong.");
	return format;
}

/* Finish reading a message.  It is an error if any bytes are left. */
void
wire_close(StringInfo message)
{
	wire_require(message->cursor == message->len, "It is too long.");
}
