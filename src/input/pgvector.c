/*
 * pgvector.c
 *	  The types of the extension pgvector, as arrays of numbers.
 *
 * pgfit is built without pgvector's headers, so the layouts are repeated here.  They are also the
 * layouts on disk, which pgvector cannot change.  Even so, a datum's counts are checked against its
 * size before anything else in it is read.
 */
#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "catalog/dependency.h"
#include "catalog/pg_type.h"
#include "commands/extension.h"
#include "fmgr.h"
#include "utils/syscache.h"

#include "base/compat.h"
#include "base/settings.h"
#include "input/pgvector.h"

/* A vector, whose elements are floats, or a halfvec, whose elements are IEEE 754 binary16. */
typedef struct DenseVector
{
	int32 vl_len_;
	int16 length;
	int16 unused;
	char elements[FLEXIBLE_ARRAY_MEMBER];
} DenseVector;

/* A sparsevec.  The positions count from 0, and are followed by a float for each. */
typedef struct SparseVector
{
	int32 vl_len_;
	int32 length;
	int32 nstored;
	int32 unused;
	int32 positions[FLEXIBLE_ARRAY_MEMBER];
} SparseVector;

/*
 * Return which of pgvector's types this base type is, or VARIANT_NONE.  The name alone does not
 * tell, since anyone may create a type called vector.
 */
Variant
pgvector_variant_of(Oid type)
{
	HeapTuple tuple = SearchSysCache1(TYPEOID, ObjectIdGetDatum(type));
	Form_pg_type entry;
	Variant found = VARIANT_NONE;
	Oid extension;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for type %u", type);
	entry = (Form_pg_type) GETSTRUCT(tuple);
	for (Variant variant = VARIANT_VECTOR; variant <= VARIANT_SPARSEVEC; variant++)
	{
		if (entry->typtype == TYPTYPE_BASE && entry->typlen == -1 &&
			strcmp(NameStr(entry->typname), variant_name(variant)) == 0)
			found = variant;
	}
	ReleaseSysCache(tuple);
	if (found == VARIANT_NONE)
		return VARIANT_NONE;
	extension = getExtensionOfObject(TypeRelationId, type);
	return OidIsValid(extension) && extension == get_extension_oid("vector", true) ? found
																				   : VARIANT_NONE;
}

static void
require_intact(bool intact, const char *name)
{
	if (unlikely(!intact))
		ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
				errmsg("column \"%s\" contains a malformed vector", name),
				errhint("Check the casts that produce it, and the table for corruption."));
}

static void
check_length(int64 length, const char *name)
{
	if (unlikely(length > MAX_TERMS_LIMIT))
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("vector \"%s\" has %lld elements, but an array can have at most %d", name,
					   (long long) length, MAX_TERMS_LIMIT),
				errhint("Pass a shorter vector, or its positions as a set in factor()."));
}

/* Convert an IEEE 754 binary16 number, exactly.  No step has a subnormal float, which is slow. */
static inline float
half_to_float(uint16 half)
{
	uint32 magnitude = half & 0x7FFF;
	uint32 bits = (magnitude << 13) + ((127 - 15) << 23);
	float tiny = (float) magnitude * 0x1p-24F;
	float number;

	if (magnitude < 0x0400)
		memcpy(&bits, &tiny, sizeof(bits));
	if (magnitude >= 0x7C00)
		bits |= 0x7F800000;
	bits |= (uint32) (half & 0x8000) << 16;
	memcpy(&number, &bits, sizeof(number));
	return number;
}

static double *
read_dense(const DenseVector *vector, bool is_half, const char *name, int *count)
{
	Size element_size = is_half ? sizeof(uint16) : sizeof(float);
	double *values;
	int length;

	require_intact(VARSIZE(vector) >= sizeof(DenseVector) && vector->length >= 0 &&
					   VARSIZE(vector) == sizeof(DenseVector) + vector->length * element_size,
				   name);
	check_length(*count = length = vector->length, name);
	values = palloc(length * sizeof(double));
	if (is_half)
	{
		for (int i = 0; i < length; i++)
			values[i] = half_to_float(((const uint16 *) vector->elements)[i]);
	}
	else
	{
		for (int i = 0; i < length; i++)
			values[i] = ((const float *) vector->elements)[i];
	}
	return values;
}

static double *
read_sparse(const SparseVector *vector, const char *name, int *count)
{
	const float *stored;
	double *values;

	require_intact(VARSIZE(vector) >= sizeof(SparseVector) && vector->length >= 0 &&
					   vector->nstored >= 0 &&
					   VARSIZE(vector) - sizeof(SparseVector) ==
						   (uint64) vector->nstored * (sizeof(int32) + sizeof(float)),
				   name);
	check_length(*count = vector->length, name);
	stored = (const float *) (vector->positions + vector->nstored);
	values = palloc0(vector->length * sizeof(double));
	for (int i = 0; i < vector->nstored; i++)
	{
		require_intact(vector->positions[i] >= 0 && vector->positions[i] < vector->length, name);
		values[vector->positions[i]] = stored[i];
	}
	return values;
}

/*
 * Return all the elements of a datum of one of pgvector's types, palloc'd, and set *count.  It is
 * an error, which names the column, if the datum is malformed or too long.
 */
double *
pgvector_read(Datum datum, Variant variant, const char *name, int *count)
{
	const void *vector = PG_DETOAST_DATUM(datum);

	Assert(variant_is_pgvector(variant));
	if (variant == VARIANT_SPARSEVEC)
		return read_sparse(vector, name, count);
	return read_dense(vector, variant == VARIANT_HALFVEC, name, count);
}

static void
require_syntax(bool valid, const char *name)
{
	if (!valid)
		ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
				errmsg("invalid vector for column \"%s\"", name),
				errhint("Write a JSON array, or a string such as \"[1,0,2]\" or \"{1:1,3:2}/3\"."));
}

/* Step over white space and, if it comes next, this character.  Returns whether it did come. */
static bool
skip_symbol(const char **text, char symbol)
{
	*text += strspn(*text, " \t\r\n");
	if (**text != symbol)
		return false;
	(*text)++;
	return true;
}

/* Elements are rounded to floats, as pgvector's are, so that a row and its JSON score alike. */
static double
parse_element(const char **text, const char *name)
{
	char *end;
	float element = strtof(*text, &end);

	require_syntax(end != *text && isfinite(element), name);
	*text = end;
	return element;
}

static int64
parse_positive(const char **text, const char *name)
{
	char *end;
	int64 number = strtoi64(*text, &end, 10);

	require_syntax(number > 0, name);
	*text = end;
	return number;
}

/* Parse what follows the "[" of "[1,0,2]". */
static double *
parse_dense(const char **text, const char *name, int *count)
{
	double *values;

	*count = 1;
	for (const char *c = *text; *c != '\0'; c++)
		*count += *c == ',';
	check_length(*count, name);
	values = palloc(*count * sizeof(double));
	for (int i = 0; i < *count; i++)
	{
		values[i] = parse_element(text, name);
		require_syntax(skip_symbol(text, i < *count - 1 ? ',' : ']'), name);
	}
	return values;
}

/* Parse what follows the "{" of "{1:1,3:2}/3".  No position may be given two values. */
static double *
parse_sparse(const char **text, const char *name, int *count)
{
	const char *end = strchr(*text, '/');
	double *values;
	int64 length;

	require_syntax(end && skip_symbol(&end, '/'), name);
	check_length(length = parse_positive(&end, name), name);
	*count = (int) length;
	values = palloc0(length * sizeof(double));
	for (int i = 0; !skip_symbol(text, '}'); i++)
	{
		int64 position;

		require_syntax(i < length && (i == 0 || skip_symbol(text, ',')), name);
		position = parse_positive(text, name);
		require_syntax(position <= length && values[position - 1] == 0 && skip_symbol(text, ':'),
					   name);
		values[position - 1] = parse_element(text, name);
	}
	require_syntax(skip_symbol(text, '/'), name);
	*text = end;
	return values;
}

/* As pgvector_read(), but from the text of any of the three types, which to_jsonb() gives. */
double *
pgvector_parse(const char *text, const char *name, int *count)
{
	bool is_sparse = skip_symbol(&text, '{');
	double *values;

	require_syntax(is_sparse || skip_symbol(&text, '['), name);
	values = is_sparse ? parse_sparse(&text, name, count) : parse_dense(&text, name, count);
	require_syntax(skip_symbol(&text, '\0'), name);
	return values;
}
