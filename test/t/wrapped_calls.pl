# The aggregates work when another extension calls their support functions, as wrapped_calls.c does.
use strict;
use warnings;
use Cwd;
use PostgreSQL::Test::Utils;
use Shards;
use Test::More;

my $library = getcwd() . '/wrapped_calls.so';
my ($headers) = run_command([ $ENV{PG_CONFIG}, '--includedir-server' ]);

system_or_bail('cc', '-shared', '-fPIC', '-D_GNU_SOURCE', "-I$headers", '-o', $library, 't/wrapped_calls.c');

my $node = start_node('main');

$node->safe_psql(
	'postgres', qq{
	CREATE FUNCTION wrapped_transition(internal, regprocedure, record) RETURNS internal AS '$library' LANGUAGE c;
	CREATE FUNCTION wrapped_serialize(internal) RETURNS bytea AS '$library' LANGUAGE c STRICT;
	CREATE FUNCTION wrapped_combine(internal, regprocedure, bytea) RETURNS internal AS '$library' LANGUAGE c;
	CREATE FUNCTION wrapped_final(internal) RETURNS linreg_model AS '$library' LANGUAGE c STRICT;
	CREATE AGGREGATE on_worker(regprocedure, record)
		(SFUNC = wrapped_transition, STYPE = internal, FINALFUNC = wrapped_serialize);
	CREATE AGGREGATE on_coordinator(regprocedure, bytea)
		(SFUNC = wrapped_combine, STYPE = internal, FINALFUNC = wrapped_final);
	CREATE TABLE t AS
	SELECT i % 4 AS shard, i % 7 AS g, sin(i) AS a, cos(i) AS b, chr(97 + i % 3) AS c, sin(i) + cos(3 * i) AS y
	FROM generate_series(1, 1000) i;
	CREATE FUNCTION same(a linreg_model, b linreg_model) RETURNS boolean
	RETURN (a.n, a.terms) = (b.n, b.terms)
	       AND (SELECT bool_and(abs(x - y) < 1e-10) FROM unnest(a.coef, b.coef) u (x, y))});

my $fit = q{'linreg_fit(record, text)'};
my $fit_with_options = q{'linreg_fit(record, text, jsonb)'};
my $merge = q{'linreg_merge(linreg_partial)'};

sub error_of
{
	my ($sql) = @_;

	return ($node->psql('postgres', $sql))[2];
}

for my $strategy (qw(enable_sort enable_hashagg))
{
	is( $node->safe_psql(
			'postgres', qq{
			SET $strategy = off;
			SELECT count(*) FILTER (WHERE same(a, a0) AND same(b, b0) AND same(c, c0))
			FROM (SELECT g, on_coordinator($fit, a) AS a, on_coordinator($fit, b) AS b,
			             on_coordinator($fit_with_options, c) AS c
			      FROM (SELECT g, on_worker($fit, ROW(t, 'y ~ a + c'::text)) AS a,
			                   on_worker($fit, ROW(t, 'y ~ b'::text)) AS b,
			                   on_worker($fit_with_options, ROW(t, 'y ~ a'::text, '{"l2": 5}'::jsonb)) AS c
			            FROM t GROUP BY g, shard) w GROUP BY g) wrapped
			JOIN (SELECT g, linreg_fit(t.*, 'y ~ a + c') AS a0, linreg_fit(t.*, 'y ~ b') AS b0,
			             linreg_fit(t.*, 'y ~ a', '{"l2": 5}') AS c0
			      FROM t GROUP BY g) plain USING (g)}),
		7, "several fits of several groups, with $strategy off");
}

is( $node->safe_psql(
		'postgres', qq{
		SELECT same(on_coordinator($merge, state), (SELECT linreg_fit(t.*, 'y ~ a + c') FROM t))
		FROM (SELECT on_worker($merge, ROW(p)) AS state
		      FROM (SELECT shard, linreg_accumulate(t.*, 'y ~ a + c') AS p FROM t GROUP BY shard, g) s
		      GROUP BY shard) w}),
	't', 'stored partials');
is( $node->safe_psql(
		'postgres', qq{
		SELECT (m).n, (m).n_skipped
		FROM (SELECT on_coordinator($fit, state) AS m
		      FROM (SELECT on_worker($fit, ROW(CASE WHEN shard > 1 THEN t END, 'y ~ a'::text)) AS state FROM t) w) s}),
	'500|500', 'NULL rows');

like(
	error_of(qq{SELECT on_coordinator($fit, p)
		FROM (SELECT linreg_accumulate(t.*, f) AS p FROM t, unnest('{y ~ a, y ~ b}'::text[]) f GROUP BY f) s}),
	qr/cannot merge partials of different formulas/,
	'states of different formulas');
like(
	error_of(qq{SELECT on_worker($fit, ROW(t, CASE shard WHEN 0 THEN 'y ~ a' ELSE 'y ~ b' END)) FROM t}),
	qr/formula and options must be the same for all rows of a group/,
	'a formula that changes within a group');
like(
	error_of(q{SELECT on_worker('linreg_fit("any", "any")', ROW(y, ARRAY[a])) FROM t}),
	qr/could not determine the type of an argument/,
	'the array form, whose types such a call does not tell');

done_testing;
