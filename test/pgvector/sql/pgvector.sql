-- pgvector's types are arrays of numbers.
\set ECHO none
\i sql/common.psql

-- Types that only have the names are not pgvector's.
CREATE TYPE public.vector AS (x float8);
CREATE TYPE public.halfvec;
SET client_min_messages = warning;
CREATE FUNCTION half_in(cstring) RETURNS public.halfvec AS 'byteain' LANGUAGE internal IMMUTABLE STRICT;
CREATE FUNCTION half_out(public.halfvec) RETURNS cstring AS 'byteaout' LANGUAGE internal IMMUTABLE STRICT;
RESET client_min_messages;
CREATE TYPE public.halfvec (INPUT = half_in, OUTPUT = half_out);
CREATE SCHEMA "Elsewhere";
CREATE EXTENSION vector SCHEMA "Elsewhere";
SELECT failure('SELECT linreg_fit(y, %s) FROM d', x) FROM unnest(ARRAY['ROW(a)::public.vector', $$'x'::public.halfvec$$]) x;

SET client_min_messages = warning;

-- Each element is exact in all three types.
CREATE DOMAIN embedding AS "Elsewhere".vector(3);
CREATE TABLE t AS
SELECT id, y, z, g, plain, v, v::"Elsewhere".halfvec AS half, v::"Elsewhere".sparsevec AS sparse, v::embedding AS domain
FROM d, LATERAL (SELECT CASE WHEN id <> 7 THEN ARRAY[a, b, (w - 1) / 1024.0] END::float8[] AS plain) p,
     LATERAL (SELECT plain::"Elsewhere".vector AS v) v;
CREATE TABLE names AS SELECT unnest('{plain, v, half, sparse, domain}'::text[]) AS x;

-- The value of a query, in which %1$I and %2$I stand for columns.
CREATE FUNCTION holds(query text, VARIADIC columns text[]) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    result boolean;
BEGIN
    EXECUTE format(query, VARIADIC columns) INTO result;
    RETURN result;
END $$;
CREATE FUNCTION exports(m linreg_model, x text) RETURNS boolean LANGUAGE sql AS $$
    SELECT holds('SELECT bool_and(linreg_predict(%2$L::linreg_model, s.*) IS NOT DISTINCT FROM (%3$s))
                  FROM (SELECT g, %1$I AS x FROM t) s', x, m::text, linreg_to_sql(m))
$$;
CREATE FUNCTION fit(x text, formula text, options jsonb DEFAULT NULL, OUT m linreg_model) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('SELECT (linreg_fit(s.*, $1, $2)).* FROM (SELECT y, g, %I AS x FROM t) s', x) INTO m USING formula, options;
END $$;

-- Training and export
SELECT x, same_fit(fit(x, 'y ~ x * g'), fit('plain', 'y ~ x * g')) AS formula,
       holds('SELECT same_fit(logreg_train(z, %I), logreg_train(z, plain)) FROM t', x) AS array_form,
       holds($$SELECT same_numbers(linreg_fit(t.*, 'y ~ %I'), linreg_fit(y, plain)) FROM t$$, x) AS in_a_table,
       holds('SELECT same_fit(linreg_merge(p), (SELECT linreg_fit(y, plain) FROM t))
              FROM (SELECT linreg_accumulate(y, %I) AS p FROM t GROUP BY g) s', x) AS partials,
       holds($$SELECT exports(linreg_merge(p), %1$L)
               FROM (SELECT linreg_accumulate(s.*, 'y ~ x') AS p FROM (SELECT y, %1$I AS x FROM t) s) s$$, x) AS merged_sql,
       exports(fit(x, 'y ~ x * g'), x) AS sql, exports(fit(x, 'y ~ x', '{"nulls": "impute"}'), x) AS imputed_sql
FROM names;

-- A model of any of them takes all the others, to the same bits.
SELECT count(*) AS pairs,
       bool_and(holds($$SELECT bool_and(linreg_predict(m, s.*) IS NOT DISTINCT FROM linreg_predict(m, p.*) AND
                                        linreg_predict(m, to_jsonb(s.*)) IS NOT DISTINCT FROM linreg_predict(m, p.*) AND
                                        ARRAY(SELECT linreg_explain(m, s.*)::text) = ARRAY(SELECT linreg_explain(m, p.*)::text))
                        FROM fit(%L, 'y ~ x') m, t, LATERAL (SELECT %I AS x) s, LATERAL (SELECT plain AS x) p$$,
                      trained.x, scored.x)) AS rows,
       bool_and(holds('SELECT linreg_evaluate(m, y, %2$I) = linreg_evaluate(m, y, plain) AND
                              bool_and(linreg_predict(m, to_jsonb(%2$I)) IS NOT DISTINCT FROM linreg_predict(m, plain))
                       FROM (SELECT linreg_fit(y, %1$I) AS m FROM t) f, t', trained.x, scored.x)) AS arrays
FROM names trained, names scored;
SELECT bool_and(linreg_predict(m, v::real[]) = linreg_predict(m, plain)) AS by_cast
FROM (SELECT linreg_fit(y, v) AS m FROM t) f, t;

-- Elements that are not exact in decimal, and values that are stored out of line
CREATE TABLE long AS
SELECT id, y, ARRAY(SELECT sin(id * j) FROM generate_series(1, 1536) j)::"Elsewhere".vector AS x FROM d;
SELECT (linreg_fit(y, x, '{"l2": 1}')).coef = (linreg_fit(y, x::real[], '{"l2": 1}')).coef AS same FROM long;
SELECT bool_and(linreg_predict(m, l.*) = linreg_predict(m, to_jsonb(l.*))) AS jsonb
FROM (SELECT linreg_fit(l.*, 'y ~ x', '{"l2": 1}') AS m FROM long l) f, long l;

-- Every finite halfvec element, against pgvector's own conversion
SELECT count(*), bool_and(linreg_predict(m, s.*) = linreg_predict(m, p.*)) AS same
FROM (SELECT edited(linreg_fit(s.*, 'y ~ x'), '{"coef": [0, 1]}') AS m FROM (SELECT y, ARRAY[a] AS x FROM d) s) f,
     generate_series(0, 30) e, generate_series(0, 1023) fraction, unnest('{1, -1}'::int[]) sign,
     LATERAL (SELECT ARRAY[sign * (fraction + 1024 * (e > 0)::int) * 2::float8 ^ (greatest(e, 1) - 25)]::"Elsewhere".halfvec AS x) s,
     LATERAL (SELECT s.x::real[] AS x) p;

-- Shards
CREATE EXTENSION postgres_fdw;
SELECT failure($$CREATE SERVER here FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host %L, port %L, dbname %L, extensions 'pgfit, vector',
                 async_capable 'true')$$,
               current_setting('unix_socket_directories'), current_setting('port'), current_database());
CREATE USER MAPPING FOR CURRENT_USER SERVER here;
CREATE TABLE sharded (id int, y float8, z boolean, v "Elsewhere".vector, half "Elsewhere".halfvec, sparse "Elsewhere".sparsevec)
PARTITION BY RANGE (id);
CREATE TABLE low AS SELECT * FROM t WHERE id < 30;
CREATE TABLE high AS SELECT * FROM t WHERE id >= 30;
CREATE FOREIGN TABLE shard1 PARTITION OF sharded FOR VALUES FROM (0) TO (30) SERVER here OPTIONS (table_name 'low');
CREATE FOREIGN TABLE shard2 PARTITION OF sharded FOR VALUES FROM (30) TO (99) SERVER here OPTIONS (table_name 'high');
SELECT x, same_numbers(linreg_fit_sharded('sharded', 'y ~ ' || x), (SELECT linreg_fit(y, plain) FROM t)) AS linear,
       near((logreg_train_sharded('sharded', 'z ~ ' || x)).coef, (SELECT (logreg_train(z, plain)).coef FROM t), 1e-7) AS logistic
FROM unnest('{v, half, sparse}'::text[]) x;

ALTER SERVER here OPTIONS (SET extensions 'pgfit');
SELECT failure($$SELECT linreg_fit_sharded('sharded', 'y ~ v')$$);

-- In factor() a vector is one value.
SELECT (linreg_fit(t.*, 'y ~ factor(v)')).terms FROM t WHERE id < 3;

-- Bad input
SELECT linreg_fit(y, '{1:1}/1000000000'::"Elsewhere".sparsevec) FROM t;
SELECT fit('v', 'y ~ s(x)');
SELECT failure($$SELECT linreg_predict(fit('v', 'y ~ x'), s.*) FROM (SELECT '[1,2]'::"Elsewhere".vector AS x) s$$);
SELECT x, failure($$SELECT %s FROM (SELECT %L::"Elsewhere".%s AS x) s$$, linreg_to_sql(fit(x, 'y ~ x')), value, type)
FROM (VALUES ('v', '[1,2]', 'vector'), ('sparse', '{1:1}/4', 'sparsevec')) c (x, value, type);

-- Bytes that a careless cast passes off as vectors: too few, too many, and positions out of range
CREATE CAST (bytea AS "Elsewhere".vector) WITHOUT FUNCTION;
CREATE CAST (bytea AS "Elsewhere".halfvec) WITHOUT FUNCTION;
CREATE CAST (bytea AS "Elsewhere".sparsevec) WITHOUT FUNCTION;
SELECT type, bytes, failure('SELECT linreg_fit(y, %L::bytea::"Elsewhere".%s) FROM t', bytes, type)
FROM (VALUES ('vector', '\x'), ('vector', '\x0300000000000000'), ('vector', '\xffff0000'), ('halfvec', '\x0100000000000000'),
             ('halfvec', '\x01000000007c'), ('sparsevec', '\x03000000'), ('sparsevec', '\x030000000200000000000000'),
             ('sparsevec', '\x030000000100000000000000030000000000803f'),
             ('sparsevec', '\x030000000100000000000000ffffffff0000803f')) c (type, bytes);
