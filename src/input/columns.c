/*
 * columns.c
 *	  The columns that an input offers, and finding one by name.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"
#include "utils/varlena.h"

#include "input/columns.h"
#include "input/pgvector.h"

static Variant
variant_of(Oid type)
{
	if (type == MONEYOID)
		return VARIANT_MONEY;
	return type == TIMEOID ? VARIANT_TIME : pgvector_variant_of(type);
}

static void
find_set_form(Column *column)
{
	Oid element = get_element_type(getBaseType(column->type));
	Oid read_as;

	if (column->read_as == TSVECTOROID)
	{
		column->set = SET_OF_LEXEMES;
		column->element_kind = KIND_TEXT;
	}
	else if (OidIsValid(element))
	{
		column->set = SET_OF_ELEMENTS;
		column->element_kind = value_kind_of(element, &read_as);

		/* An element of a domain over an array is one value, which is compared by its text. */
		if (column->element_kind == KIND_ARRAY)
			column->element_kind = KIND_OTHER;
	}
}

/*
 * Describe a column of this SQL type.  The name is not copied.  A type that pgfit cannot read as a
 * number, text or an array of numbers is no error here, but has KIND_OTHER.
 */
Column
column_of_type(const char *name, Oid type, int position)
{
	Column column = {.name = name, .type = type, .position = position};

	column.kind = value_kind_of(type, &column.read_as);
	if (column.kind == KIND_OTHER)
		column.variant = variant_of(column.read_as);
	if (column.variant)
		column.kind = variant_kind(column.variant);
	else if (column.kind >= KIND_ARRAY)
		find_set_form(&column);
	return column;
}

/* List the columns of a row type, less any dropped ones, in the current memory context. */
Columns
columns_of_row(Oid type, int32 typmod)
{
	TupleDesc descriptor = lookup_rowtype_tupdesc(type, typmod);
	Columns columns = {0, palloc(descriptor->natts * sizeof(Column))};

	for (int i = 0; i < descriptor->natts; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(descriptor, i);

		if (!attribute->attisdropped)
			columns.items[columns.count++] =
				column_of_type(pstrdup(NameStr(attribute->attname)), attribute->atttypid, i);
	}
	ReleaseTupleDesc(descriptor);
	return columns;
}

/*
 * Are two names equal, ignoring the case of ASCII letters?  "other" need not be terminated, and
 * must have no zero byte among its first other_length.
 */
bool
names_match_loosely(const char *name, const char *other, size_t other_length)
{
	for (size_t i = 0; i < other_length; i++)
	{
		if (pg_ascii_tolower((unsigned char) name[i]) != pg_ascii_tolower((unsigned char) other[i]))
			return false;
	}
	return name[other_length] == '\0';
}

/*
 * Add a hint to the error for an unknown column.  It suggests the nearest name that is at most
 * three edits away, and at most half the name's length; anything further is unlikely to be a typing
 * mistake.
 */
static int
suggest_column(const Columns *columns, const char *name)
{
	int length = (int) strlen(name);
	const char *nearest = NULL;
	int least = Min(length / 2 + 1, 4);

	if (columns->count > 0 && strcmp(columns->items[0].name, "f1") == 0)
		return errhint(
			"ROW(...) drops the names of its columns. Cast it to a type that has them, as in ROW(a, b)::some_type, or pass a subquery's row, as in s.*.");

	for (int i = 0; i < columns->count && length < NAMEDATALEN; i++)
	{
		const char *other = columns->items[i].name;
		int distance = varstr_levenshtein(name, length, other, (int) strlen(other), 1, 1, 1, true);

		if (distance < least)
		{
			least = distance;
			nearest = other;
		}
	}
	if (nearest)
		return errhint("Perhaps you meant the column \"%s\".", nearest);
	return errhint("Pass a row that has this column, as in t.*.");
}

/* Return the length in bytes to which SQL would truncate this name as an identifier. */
static int
identifier_length(const char *name)
{
	int length = (int) strnlen(name, NAMEDATALEN + MAX_MULTIBYTE_CHAR_LEN);

	return length < NAMEDATALEN ? length : pg_mbcliplen(name, length, NAMEDATALEN - 1);
}

static NORETURN void
report_ambiguous_name(const char *name, const char *first, const char *second)
{
	if (Max(strlen(first), strlen(second)) >= NAMEDATALEN)
		ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
				errmsg("the row has more than one column named \"%s\"", name),
				errdetail("Both \"%s\" and \"%s\" match, since a name is cut to %d bytes.", first,
						  second, NAMEDATALEN - 1),
				errhint("Remove the one that is not meant."));
	ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
			errmsg("the row has more than one column named \"%s\"", name),
			errhint("Give the columns different names in a subquery."));
}

/*
 * Return the index of the column with this name, or -1.  Unless "exactly" is set, a name that
 * differs only in case is accepted when none is equal.  It is an error if several match.
 *
 * SQL truncates long identifiers, but nothing has truncated a JSON key or an option's value, so
 * both sides are compared as SQL would have truncated them.
 */
int
columns_search(const Columns *columns, const char *name, bool exactly)
{
	int length = identifier_length(name);
	char cut[NAMEDATALEN];
	int found = -1;

	strlcpy(cut, name, length + 1);
	for (int loosely = 0; loosely <= !exactly && found < 0; loosely++)
	{
		for (int i = 0; i < columns->count; i++)
		{
			const char *other = columns->items[i].name;

			if (loosely ? !names_match_loosely(cut, other, identifier_length(other))
						: cut[0] != other[0] || strncmp(cut, other, length) != 0 ||
							  identifier_length(other) != length)
				continue;
			if (found >= 0)
				report_ambiguous_name(cut, columns->items[found].name, other);
			found = i;
		}
	}
	return found;
}

/* As columns_search(), but it is an error if there is no such column. */
int
columns_find(const Columns *columns, const char *name, bool exactly)
{
	int found = columns_search(columns, name, exactly);

	if (found < 0)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("the row has no column \"%s\"", name), suggest_column(columns, name));
	return found;
}

/* Raise the error that a column's type does not suit a role, such as "a weight" or "in s()". */
void
report_wrong_type(const Column *column, const char *role, const char *hint)
{
	ereport(
		ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
		errmsg("column \"%s\" of type %s cannot be %s", column->name,
			   OidIsValid(column->type) ? format_type_be(column->type) : kind_name(column->kind),
			   role),
		errhint("%s", hint));
}

/*
 * Return a name in double quotes.  quote_identifier() will not do, since it quotes only this server
 * version's keywords, and its result depends on a setting.
 */
char *
quote_column_name(const char *name)
{
	char *quoted = palloc(2 * strlen(name) + 3);
	char *next = quoted;

	*next++ = '"';
	for (const char *c = name; *c != '\0'; c++)
	{
		if (*c == '"')
			*next++ = '"';
		*next++ = *c;
	}
	*next++ = '"';
	*next = '\0';
	return quoted;
}
