/*
 * columns.c
 *	  The columns that an input offers, and finding one by name.
 */
#include "postgres.h"

#include "utils/typcache.h"
#include "utils/varlena.h"

#include "input/columns.h"

Column
column_of_type(const char *name, Oid type, int position)
{
	Column column = {.name = name, .type = type, .position = position};

	column.kind = value_kind_of(type, &column.read_as);
	return column;
}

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

/* Are the names the same, or different only in the case of ASCII letters? */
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

static int
suggest_column(const Columns *columns, const char *name)
{
	int length = (int) strlen(name);
	const char *nearest = NULL;
	int least = Min(length / 2 + 1, 4);

	if (columns->count > 0 && strcmp(columns->items[0].name, "f1") == 0)
		return errhint(
			"ROW(...) drops the names of its columns. Select them in a subquery, and pass the subquery's row, as in s.*.");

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

/* The column of this name or, unless "exactly", the only one that differs from it in case. */
int
columns_find(const Columns *columns, const char *name, bool exactly)
{
	int found = -1;

	for (int loosely = 0; loosely <= !exactly && found < 0; loosely++)
	{
		for (int i = 0; i < columns->count; i++)
		{
			const char *other = columns->items[i].name;

			if (loosely ? !names_match_loosely(name, other, strlen(other))
						: name[0] != other[0] || strcmp(name, other) != 0)
				continue;
			if (found >= 0)
				ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
						errmsg("the row has more than one column named \"%s\"", name),
						errhint("Give the columns different names in a subquery."));
			found = i;
		}
	}
	if (found < 0)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("the row has no column \"%s\"", name), suggest_column(columns, name));
	return found;
}
