# Grouped fits keep to pgfit.work_mem, or are refused, however many groups and levels they have.
use strict;
use warnings;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $budget_mb = 16;
my $allowance_mb = 64;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->append_conf(
	'postgresql.conf', qq{
	shared_buffers = 1MB
	client_min_messages = error
	max_parallel_workers_per_gather = 0
	enable_sort = off
	jit = off
	pgfit.work_mem = ${budget_mb}MB});
$node->start;
$node->safe_psql(
	'postgres', q{
	CREATE EXTENSION pgfit;
	CREATE UNLOGGED TABLE t AS
	SELECT i, i % 500 AS g, 'c' || abs(hashint4(i)) % 400 AS level, sin(i) AS x, hashint4(-i) % 3 = 0 AS b
	FROM generate_series(1, 400000) i;
	ANALYZE t});

# The backend's peak resident memory, which counts its few shared pages too, beside the outcome.
sub check
{
	my ($name, $query, $expected) = @_;
	my (undef, $output, $errors) = $node->psql(
		'postgres', "$query; SELECT pg_read_file('/proc/self/status', 0, 10000)",
		on_error_stop => 0,
		extra_params => [ '-v', 'VERBOSITY=verbose' ]);
	my ($peak_kb) = $output =~ /VmHWM:\s*(\d+)/;

	like($output . $errors, $expected, $name);
	cmp_ok($peak_kb / 1024, '<', $budget_mb + $allowance_mb, "$name: peak memory");
}

sub count_fits { return "SELECT count(m) || ' fits' FROM (SELECT $_[0] AS m FROM $_[1] t GROUP BY $_[2]) s"; }

check(
	'each group has hundreds of levels',
	count_fits(q{logreg_train(t.*, 'b ~ x + level', '{"l2": 1}')}, 't', 'g'),
	qr/^500 fits/);
check(
	'hundreds of levels that are numbers, imputed',
	count_fits(
		q{linreg_fit(t.*, 'x ~ factor(n)', '{"l2": 1, "nulls": "impute"}')},
		'(SELECT g, x, i % 401 AS n FROM t)', 'g'),
	qr/^500 fits/);
check(
	'the sums of all the groups are larger than the budget',
	count_fits(q{linreg_fit(t.*, 'x ~ level')}, '(SELECT t.* FROM t, generate_series(1, 20))', 'i % 70'),
	qr/^70 fits/);
check(
	'a key among the predictors',
	count_fits(
		q{logreg_train(t.*, 'b ~ key')}, '(SELECT i % 3000 AS g, md5(i || k::text) AS key, b FROM t, generate_series(1, 5) k)', 'g'),
	qr/53400: the levels of column "key" do not fit/);

check(
	'each group has a set of hundreds of elements',
	count_fits(q{logreg_train(t.*, 'b ~ tags', '{"l2": 1}')}, "(SELECT g, b, ARRAY[level, 'd' || i % 7] AS tags FROM t)", 'g'),
	qr/^500 fits/);
check(
	'millions of rows of a set, in a linear fit that keeps them',
	q{SELECT (linreg_fit(t.*, 'x ~ tags', '{"l2": 1}')).n || ' rows'
	  FROM (SELECT x, ARRAY[level, 'd' || k, 'e' || g % 9] AS tags FROM t, generate_series(1, 10) k) t},
	qr/^4000000 rows/);

# As they are read, these rows take 100 MB.  Each curve's values are sorted, and the rows are then stored twice more.
my $long = '(SELECT b, i % 9 AS site, x + k AS x, (x + k) * (i % 2) + b::int AS y, i * 5 + k AS id FROM t, generate_series(1, 5) k)';
check('curves and pairs of millions of rows',
	qq{SELECT (linreg_fit(t.*, 'y ~ s(.)', '{"pairs": 1}')).n || ' rows' FROM $long t},
	qr/^2000000 rows/);
check('a polynomial of millions of values, which reads them once for each degree',
	qq{SELECT (linreg_fit(t.*, 'y ~ poly(id, 10)')).n || ' rows' FROM $long t},
	qr/^2000000 rows/);
check(
	'a key in s()',
	q{SELECT (linreg_fit(t.*, 'x ~ s(.)')).terms FROM (SELECT x, b, i || '/' || k AS key FROM t, generate_series(1, 5) k) t},
	qr/^\{\(Intercept\),s\(b\)=false,s\(b\)=true\}/);
check(
	'free text in s()',
	q{SELECT (linreg_fit(t.*, 'x ~ s(.)')).terms FROM (SELECT x, repeat(upper(md5(i::text)), 1000) AS essay FROM t LIMIT 6000) t},
	qr/^\{\(Intercept\)\}/);
check(
	'a key in s() in groups',
	count_fits(q{linreg_fit(t.*, 'x ~ s(key) + s(b)')}, "(SELECT g, x, b, i || '/' || k AS key FROM t, generate_series(1, 5) k)", 'g'),
	qr/^500 fits/);
{
	my $columns = join ', ', map { "hashint4(i * 200 + $_) % 2 AS x$_" } 1 .. 200;

	check('hundreds of curves',
		qq{SELECT (linreg_fit(t.*, 'x ~ s(.)')).n || ' rows' FROM (SELECT x, $columns FROM t LIMIT 60000) t},
		qr/^60000 rows/);
}

# Each frame has 160 MB of rows.  The first few fits are enough to have them all kept and summed.
for my $call ('linreg_fit(x, v)', q{logreg_train(b, v, '{"l2": 1, "max_iter": 1}')})
{
	check(
		"a sliding window of $call",
		qq{SELECT count(m) || ' fits'
		   FROM (SELECT $call OVER (ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) AS m
		         FROM (SELECT x, b, array_fill(i % 7, '{50}') AS v FROM t) t LIMIT 3) s},
		qr/^3 fits/);
}

for my $letters ('md5(i::text)', 'upper(md5(i::text))')
{
	my $documents = "(SELECT g, b, repeat($letters, 3000) AS document FROM t)";

	check("long texts of $letters", "SELECT logreg_train(t.*, 'b ~ document') FROM $documents t", qr/5[34][04]00.*"document"/s);
	check("long texts of $letters in groups", count_fits(q{logreg_train(t.*, 'b ~ document')}, $documents, 'g'),
		qr/53400.*"document"/);
}

done_testing();
