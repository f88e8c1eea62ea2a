-- Read CSV files as people save them, with psql alone.
--
-- COPY stops at a blank line or a byte-order mark, and cannot put 510 fields into one array.
-- So \lo_import uploads a file whole, and these temporary functions take it apart:
--
--     \lo_import :data/pga.csv
--     INSERT INTO golf SELECT * FROM pg_temp.csv_table(NULL::golf, :LASTOID);
--
-- "data" is the folder of the files: psql -v data=folder, or else the current one.
\set ON_ERROR_STOP on
\if :{?data}
\else
    \set data .
\endif

-- The lines of an uploaded UTF-8 file, which is then deleted.
CREATE OR REPLACE FUNCTION pg_temp.csv_lines(file oid) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    mark_bytes int := CASE WHEN lo_get(file, 0, 3) = '\xefbbbf' THEN 3 ELSE 0 END;
    content text := encode(substr(lo_get(file), mark_bytes + 1), 'escape');
BEGIN
    -- Text from web pages is padded with no-break spaces, which not every database can hold.
    content := convert_from(decode(replace(content, '\302\240', ' '), 'escape'), 'UTF8');
    PERFORM lo_unlink(file);
    RETURN QUERY
    SELECT string_to_table(replace(replace(content, E'\r\n', E'\n'), E'\r', E'\n'), E'\n');
END $$;

-- The fields of a line, without trailing spaces.  A blank field is NULL.
CREATE OR REPLACE FUNCTION pg_temp.csv_fields(line text) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
    separator text := ',';
BEGIN
    -- Cut at the quotes: even parts are quoted, and an empty odd one was a doubled quote.
    IF strpos(line, '"') > 0 THEN
        separator := E'\x1f';
        SELECT string_agg(CASE WHEN n % 2 = 0 THEN part
                               WHEN part = '' THEN '"'
                               ELSE replace(part, ',', separator) END, '' ORDER BY n)
        INTO line
        FROM string_to_table(' ' || line || ' ', '"') WITH ORDINALITY AS parts (part, n);
    END IF;
    RETURN string_to_array(regexp_replace(line, '[ \t]+(' || separator || '|$)', '\1', 'g'),
                           separator, '');
END $$;

-- The rows of a file, numbered from 1, with its header, if it has one, as row 0.  Blank lines are
-- left out, and so are those that begin with "|", which UCI's files use for comments.
CREATE OR REPLACE FUNCTION pg_temp.csv_rows(file oid, header boolean DEFAULT true)
RETURNS TABLE (n int, fields text[]) LANGUAGE plpgsql AS $$
DECLARE
    advice constant text := 'Separate the fields with commas, and remove any title or footer.';
    line text;
    line_number int := 0;
    width int;
BEGIN
    n := CASE WHEN header THEN 0 ELSE 1 END;
    FOR line IN SELECT pg_temp.csv_lines(file) LOOP
        line_number := line_number + 1;
        CONTINUE WHEN ltrim(line, E', \t"') = '' OR starts_with(ltrim(line, ' "'), '|');
        IF strpos(line, '"') > 0 AND length(replace(line, '"', '')) % 2 <> length(line) % 2 THEN
            RAISE 'line % has a quote that is not closed', line_number
                USING HINT = 'Remove any line break inside a field.';
        END IF;
        fields := pg_temp.csv_fields(line);
        IF width IS NULL AND cardinality(array_remove(fields, NULL)) < 2 THEN
            RAISE 'line % is not a row of comma-separated fields', line_number
                USING DETAIL = format('It begins with "%s".', left(line, 60)), HINT = advice;
        END IF;
        width := coalesce(width, cardinality(fields));
        IF cardinality(fields) <> width THEN
            RAISE 'line % has % fields, but the first row has %',
                line_number, cardinality(fields), width USING HINT = advice;
        END IF;
        RETURN NEXT;
        n := n + 1;
    END LOOP;
    IF n <= 1 THEN
        RAISE 'the file has no rows of data';
    END IF;
END $$;

-- The rows of a file in the type of a table.  With a header, columns are matched by name, in any
-- letter case, and others are ignored.  Without one, they are taken in order.
CREATE OR REPLACE FUNCTION pg_temp.csv_table(shape anyelement, file oid, header boolean DEFAULT true)
RETURNS SETOF anyelement LANGUAGE plpgsql AS $$
DECLARE
    columns text[] := ARRAY(SELECT json_object_keys(to_json(json_populate_record(shape, '{}'))));
    names text[] := columns;
    absent text;
    n int;
    fields text[];
BEGIN
    FOR n, fields IN SELECT * FROM pg_temp.csv_rows(file, header) LOOP
        fields := ARRAY(SELECT ltrim(field, E' \t') FROM unnest(fields) field);
        IF n = 0 THEN
            names := ARRAY(SELECT lower(coalesce(field, '')) FROM unnest(fields) field);
            SELECT c INTO absent FROM unnest(columns) c WHERE c <> ALL (names);
            IF FOUND THEN
                RAISE 'the first row does not name the column "%"', absent
                    USING DETAIL = format('It begins with "%s".', fields[1]),
                          HINT = 'The file must begin with its header.';
            END IF;
        ELSIF cardinality(fields) < cardinality(names) OR
              array_remove(fields[cardinality(names) + 1:], NULL) <> '{}' THEN
            RAISE 'the file has % columns, not %', cardinality(fields), cardinality(names);
        ELSE
            RETURN NEXT json_populate_record(shape, json_object(names, fields[:cardinality(names)]));
        END IF;
    END LOOP;
EXCEPTION WHEN invalid_text_representation THEN
    RAISE 'row % of the data: %', n, SQLERRM
        USING ERRCODE = SQLSTATE, HINT = 'Correct the cell, or leave it blank if it has no value.';
END $$;
