# A foreign table's column types decide a sharded fit, whatever types the shards have.
use strict;
use warnings;
use Shards;
use Test::More;

my $coordinator = start_node('coordinator', "timezone = 'America/New_York'\ndatestyle = 'SQL, DMY'\nintervalstyle = sql_standard");
my $worker = start_node('worker', "timezone = 'Asia/Tokyo'");

# Each column on the shard: its name, and its value in row i, where k is i % 5.
my %stored = (
	int2 => 'k::int2',
	int4 => '(k * k * 3)::int4',
	int8 => '(9007199254740990 + k)::int8',
	binary => '(k % 2)::int4',
	float4 => '(k / 10.0)::float4',
	float8 => '(k / 7.0)::float8',
	numeric => 'k / 7.0',
	scaled => '(k * 1.25)::numeric(6, 2)',
	boolean => 'k < 2',
	words => q{(ARRAY['b', 'A', ' a', '', 'cccc  '])[k + 1]},
	digits => q{(ARRAY['10', '9', ' 9', '-1', '010'])[k + 1]},
	days => q{(ARRAY['01/02/2024', '02/01/2024', '03/11/2024 01:30', '2024-06-01 12:00 IST', NULL])[k + 1]},
	spans => q{(ARRAY['-1 2:00', '1 day', '-3 4:05', '2:00', '1-2'])[k + 1]},
	padded => '(k * 4)::text::char(4)',
	varying => '(k * 4)::text::varchar(4)',
	enum => '(enum_range(NULL::size))[k % 3 + 1]',
	domain => '(k * 1.26)::amount',
	date => q{date '2024-03-08' + k},
	timestamp => q{timestamp '2024-03-09 20:00:00.6' + k * interval '7 hours'},
	timestamptz => q{timestamptz '2024-03-09 20:00:00.6Z' + k * interval '7 hours'},
	interval => q{k * interval '-1 day 1 hour 0.6 s'},
	int_array => 'ARRAY[k, k * k]',
	real_array => 'ARRAY[k / 10.0, k * k / 7.0]::float4[]',
	array_text => 'ARRAY[k, k * k]::text',
	jsonb => 'to_jsonb(k)',
	uuid => 'md5(k::text)::uuid');
my @declared = (
	qw(int2 int4 int8 float4 float8 numeric boolean text name "char" bpchar char(3) char(6) varchar varchar(4)),
	qw(date timestamp timestamp(0) timestamptz interval int4[] float8[] bool[]),
	'numeric(5, 1)', 'interval hour', 'numeric(5, 1)[]');

$worker->safe_psql(
	'postgres', qq{
	CREATE TYPE size AS ENUM ('small', 'medium', 'large');
	CREATE DOMAIN amount AS numeric(6, 2);
	CREATE TABLE stored AS
	SELECT sin(i) AS x, k + cos(i) AS y, @{[ join ', ', map { qq{$stored{$_} AS "$_"} } sort keys %stored ]}
	FROM generate_series(1, 60) i, mod(i, 5) k});
$coordinator->safe_psql(
	'postgres', qq{
	CREATE EXTENSION postgres_fdw;
	CREATE SERVER worker FOREIGN DATA WRAPPER postgres_fdw
	OPTIONS (host '@{[ $worker->host ]}', port '@{[ $worker->port ]}', dbname 'postgres', extensions 'pgfit');
	CREATE USER MAPPING FOR CURRENT_USER SERVER worker} . q{;

	CREATE FUNCTION outcome(query text) RETURNS jsonb LANGUAGE plpgsql SET client_min_messages = error AS $$
	DECLARE
		model jsonb;
	BEGIN
		EXECUTE query INTO model;
		RETURN model;
	EXCEPTION WHEN OTHERS THEN
		RETURN jsonb_build_object('error', SQLSTATE);
	END $$;

	-- 'same' or 'refused' if the sharded fit and the aggregate agree.  Where the formula cannot
	-- take the declared type, only the aggregate fetches a value first, and may fail on that.
	CREATE FUNCTION compare(fit text, source text, formula text, options text = '{}') RETURNS text
	BEGIN ATOMIC
		SELECT CASE WHEN b ? 'error' AND (a = b OR a ->> 'error' = '42804') THEN 'refused'
		            WHEN NOT EXISTS (SELECT FROM unnest('{status, n, n_skipped, terms, design, classes}'::text[]) k
		                             WHERE a -> k IS DISTINCT FROM b -> k)
		             AND a ? 'coef'
		             AND NOT EXISTS (SELECT FROM ROWS FROM (jsonb_path_query(a, 'strict $.coef.**{last}'),
		                                                    jsonb_path_query(b, 'strict $.coef.**{last}')) u (p, q)
		                             WHERE CASE WHEN p = q THEN false WHEN 'null' IN (p, q) THEN true
		                                        ELSE abs(p::float8 - q::float8) > 1e-7 * abs(q::float8) + 1e-12 END)
		            THEN 'same'
		            ELSE format('%s is not %s', a, b) END
		FROM outcome(format('SELECT to_jsonb(%s_sharded(%L, %L, %L))', fit, source, formula, options)) a,
		     outcome(format('SELECT to_jsonb(%s(t.*, %L, %L)) FROM %s t', fit, formula, options, source)) b;
	END});

sub foreign_table
{
	my ($name, $type, $column) = @_;

	return qq{CREATE FOREIGN TABLE $name (x float8, y float8, v $type OPTIONS (column_name '$column'))
		SERVER worker OPTIONS (table_name 'stored');};
}

# The column as a predictor, as a factor and as a label.
for my $column (sort keys %stored)
{
	my @outcomes = split /\n/, $coordinator->safe_psql(
		'postgres',
		join '',
		map {
			'BEGIN;' . foreign_table('f', $_, $column) . qq{
			SELECT '$_', compare('linreg_fit', 'f', 'y ~ v'), compare('linreg_fit', 'f', 'y ~ factor(v)'),
			       compare('logreg_train', 'f', 'v ~ x', '{"multinomial": true, "l2": 1}');
			ROLLBACK;}
		} @declared);

	is(join("\n", grep { !/^[^|]+(\|same|\|refused){3}$/ } @outcomes), '', "$column, declared as each type");
	ok((grep { $_ eq 'text|same|same|same' } @outcomes), "$column can be read as text");
}

sub compare
{
	my ($setup, $arguments) = @_;

	return $coordinator->safe_psql('postgres', "BEGIN; $setup; SELECT compare($arguments)");
}

is(compare(foreign_table('f', 'text', 'enum'), q{'logreg_train', 'f', 'v ~ x', '{"multinomial": true}'}),
	'same', 'an enum that is declared as text is in the order of text');
is( compare(
		"SET LOCAL timezone_abbreviations = 'India';" . foreign_table('f', 'timestamptz', 'days'),
		q{'linreg_fit', 'f', 'y ~ factor(v)'}),
	'same',
	"times are read with the session's settings");
is( compare(foreign_table('f', 'text', 'int4') . 'CREATE VIEW over_f AS SELECT * FROM f',
		q{'linreg_fit', 'over_f', 'y ~ v'}),
	'same',
	'a view of a foreign table');
is(compare(foreign_table('f', 'text', 'words'), q{'linreg_fit', 'f', 'y ~ x + v - factor(v)'}),
	'same', 'a text column that is left out');
is( compare(
		q{CREATE FOREIGN TABLE f (y float8, words text COLLATE "C", digits text COLLATE "POSIX", padded text)
		SERVER worker OPTIONS (table_name 'stored')},
		q{'linreg_fit', 'f', 'y', '{"l2": 1}'}),
	'same',
	'columns of different collations');

for my $type (qw(float8 text))
{
	is( compare(
			join('', map { foreign_table("f_$_", $type, $_) } qw(int4 float4 digits domain padded))
			  . "CREATE TABLE parent (x float8, y float8, v $type); INSERT INTO parent VALUES (1, 2, '3');"
			  . join('', map { "ALTER TABLE f_$_ INHERIT parent;" } qw(int4 float4 digits domain padded)),
			q{'linreg_fit', 'parent', 'y ~ factor(v)'}),
		'same',
		"shards that differ from each other, declared as $type");
}

sub error_of
{
	my ($setup) = @_;

	return ($coordinator->psql('postgres', "BEGIN; $setup; SELECT linreg_fit_sharded('f', 'y ~ v')"))[2];
}

like(
	error_of(foreign_table('f', 'int4', 'enum')),
	qr/invalid input syntax for type integer: "medium".*column "v" of a shard/s,
	'a value that the declared type refuses');
like(
	error_of("CREATE $_->[0];" . foreign_table('f', 'own', $_->[1])),
	qr/would fetch the rows.*Column "v" is of type own/s,
	"postgres_fdw cannot ship a local $_->[1]")
  for [ q{TYPE own AS ENUM ('large', 'medium', 'small')}, 'enum' ], [ 'DOMAIN own AS numeric', 'domain' ];

done_testing;
