# What an administrator relies on: bounded files, messages and memory, tablespaces, and replicas.
use strict;
use warnings;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('primary');
$node->init(allows_streaming => 1);
$node->append_conf('postgresql.conf', "jit = off\nshared_buffers = 32MB\nallow_in_place_tablespaces = on");
$node->start;
$node->safe_psql(
	'postgres', q{
	CREATE EXTENSION pgfit;
	CREATE TABLE t AS
	SELECT i, hashint4(i) % 2 = 0 AS z, sin(i) AS y, nullif(i % 97, 0) AS a, 'level ' || i % 3 AS g,
	       ARRAY[cos(i), cos(2 * i), cos(3 * i)] AS x
	FROM generate_series(1, 200000) i;
	CREATE TABLE few AS SELECT * FROM t WHERE i <= 40;
	CREATE ROLE analyst;
	GRANT SELECT ON t TO analyst});

# The output and the messages of statements that must succeed.
sub run_on
{
	my ($server, $statements) = @_;
	my ($status, $output, $messages) = $server->psql('postgres', $statements);

	die $messages if $status;
	return ($output, $messages);
}

sub count_of { return scalar(() = $_[0] =~ /$_[1]/g) }

my $show_files = 'SET log_temp_files = 0; SET client_min_messages = log; SET log_statement = none;';
my $fit = q{SELECT round((logreg_train(t.*, 'z ~ x + g')).coef[2]::numeric, 9) FROM t};
my ($expected, $output, $messages);

($expected, $messages) = run_on($node, "$show_files $fit");
is(count_of($messages, 'temporary file'), 0, 'rows within the budget need no file');

for my $groups (500, 20000)
{
	($output, $messages) = run_on(
		$node, qq{$show_files
		SET pgfit.work_mem = '1MB'; SET pgfit.progress_interval = 0; SET work_mem = '1GB'; SET enable_sort = off;
		SET max_parallel_workers_per_gather = 0;
		SELECT sum((m).n + (m).n_skipped), sum((l).n + (l).n_skipped)
		FROM (SELECT logreg_train(t.*, 'z ~ a + x') AS m, linreg_fit(t.*, 'y ~ a + x', '{"errors": "hc1"}') AS l
		      FROM t GROUP BY i % $groups) fits});
	is($output, '200000|200000', "$groups interleaved groups keep all their rows");
	cmp_ok(count_of($messages, 'temporary file'), $groups == 500 ? '==' : '<=', 1, 'they share one file');
	is(count_of($messages, 'skipped 4122 rows'), 1, 'one notice counts the skipped rows of all');
	cmp_ok(count_of($messages, '(?:NOTICE|WARNING):'), '<=', 3, 'there is a handful of messages');
}

$node->safe_psql('postgres', "CREATE TABLESPACE scratch LOCATION ''");
($output, $messages) =
  run_on($node, "$show_files SET temp_tablespaces = scratch; SET pgfit.work_mem = '1MB'; $fit");
like($messages, qr/temporary file: path "pg_tblspc/, 'rows spill to temp_tablespaces');
is($output, $expected, 'and give the same fit');

my $long = q{SELECT (logreg_train(z, x, '{"solver": "gd", "max_iter": 50, "tol": 0}')).n FROM t};
(undef, $messages) = run_on($node, "SET pgfit.progress_interval = '1ms'; $long");
like($messages, qr/NOTICE:  reading: \d+ rows/, 'the scan reports its progress');
like($messages, qr/NOTICE:  [a-z ]+: 200000 rows, iteration \d+, loss 0\.69/, 'so does the solver');
(undef, $messages) = run_on($node, "SET pgfit.progress_interval = 0; $long");
unlike($messages, qr/NOTICE/, 'an interval of 0 turns that off');

# How much the memory in use grows between round 100 and round 10,000 of a statement.
my $used = q{(SELECT sum(used_bytes) FROM pg_backend_memory_contexts)};
my $loop = qq{
	CREATE FUNCTION pg_temp.growth() RETURNS bigint LANGUAGE plpgsql AS \$\$
	DECLARE
		before bigint;
		latest bigint;
		m logreg_model := (SELECT logreg_train(few.*, 'z ~ a + g') FROM few);
		p float8;
	BEGIN
		FOR round IN 1..10000 LOOP
			BEGIN %s; EXCEPTION WHEN data_exception THEN NULL; END;
			IF round IN (99, 100, 10000) THEN before := latest; latest := $used; END IF;
		END LOOP;
		RETURN latest - before;
	END \$\$;
	SET client_min_messages = error; SET pgfit.work_mem = '1MB';
	SELECT pg_temp.growth()};
my %rounds = (
	'logistic fits' => q{PERFORM logreg_train(few.*, 'z ~ a*g') FROM few},
	'linear fits' => q{PERFORM linreg_fit(few.*, 'y ~ a + g', '{"cluster": "z", "nulls": "impute"}') FROM few},
	'failed fits' => q{PERFORM logreg_train(z, x || (1 / (i - 40))::float8) FROM few},
	'scores with an edited model' => q{m.coef[1] := round; p := logreg_predict(m, '{"a": 1, "g": "level 9"}')});
for my $name (sort keys %rounds)
{
	# Decoded models may take half of pgfit.work_mem.
	my $allowed = $name =~ /scores/ ? 1024 * 1024 : 10000;

	cmp_ok((run_on($node, sprintf $loop, $rounds{$name}))[0],
		'<', $allowed, "10,000 $name leave memory flat");
}

($output) = run_on(
	$node, qq{SET client_min_messages = error;
	CREATE FUNCTION pg_temp.used() RETURNS numeric LANGUAGE plpgsql AS 'BEGIN RETURN $used; END';
	SELECT max(used) - min(used), sum(n)
	FROM (SELECT (SELECT (logreg_train(few.*, 'z ~ a + g', '{}')).n FROM few WHERE i <> -round) AS n, round,
	             CASE WHEN round % 1000 = 0 THEN pg_temp.used() END AS used
	      FROM generate_series(0, 10000) round OFFSET 0) rescans
	WHERE round > 1000});
cmp_ok((split /\|/, $output)[0], '<', 10000, 'so do 10,000 rescans in one query');

$node->backup('backup');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($node, 'backup', has_streaming => 1);
$standby->start;
($output) = run_on(
	$standby, qq{SET ROLE analyst; SET pgfit.work_mem = '1MB';
	SELECT pg_is_in_recovery();
	$fit;
	SELECT abs(avg(linreg_predict(m, t.*) - y)) < 1e-12
	FROM t, (SELECT linreg_fit(t.*, 'y ~ x', '{"cluster": "g"}') AS m FROM t) fit});
is($output, "t\n$expected\nt", 'an ordinary user trains, spills and scores on a hot standby');

done_testing();
