-- Checks that return a line of TAP, for the tests on real data.
SET client_min_messages = error;

-- A query may hold several checks.
\pset fieldsep '\n'

CREATE SEQUENCE checks;

CREATE FUNCTION verdict(name text, passed boolean, got text, expected text) RETURNS text
RETURN CASE WHEN passed THEN format('ok %s - %s', nextval('checks'), name)
            ELSE format('not ok %s - %s: got %s, expected %s', nextval('checks'), name,
                        coalesce(got, 'NULL'), expected) END;

CREATE FUNCTION equals(name text, got anycompatible, expected anycompatible) RETURNS text
LANGUAGE sql AS $$ SELECT verdict(name, got = expected, got::text, expected::text) $$;

CREATE FUNCTION at_least(name text, got float8, bound float8) RETURNS text
RETURN verdict(name, got >= bound AND got <> 'NaN', got::text, 'at least ' || bound);

CREATE FUNCTION at_most(name text, got float8, bound float8) RETURNS text
RETURN verdict(name, got <= bound, got::text, 'at most ' || bound);

-- Agreement with printed figures, to the last digit printed.  A source that stopped iterating
-- before that digit was settled needs a relative tolerance.  NULL agrees with NULL alone.
CREATE FUNCTION agrees(name text, got float8[], printed numeric[], relative float8 DEFAULT 0)
RETURNS text
RETURN verdict(name,
               cardinality(got) = cardinality(printed) AND
               (SELECT bool_and(coalesce(abs(g - p) <= greatest(0.5 * 10 ^ -scale(p), relative * abs(p)),
                                         num_nulls(g, p) = 2))
                FROM unnest(got, printed) pairs (g, p)),
               got::text, printed::text);

CREATE FUNCTION agrees(name text, got float8, printed numeric, relative float8 DEFAULT 0)
RETURNS text
RETURN agrees(name, ARRAY[got], ARRAY[printed], relative);
