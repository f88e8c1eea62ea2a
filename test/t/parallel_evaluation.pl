# A parallel evaluation keeps to pgfit.work_mem, and leaves no file behind however it ends.
use strict;
use warnings;
use File::Find;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $budget_mb = 8;
my $allowance_mb = 48;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->append_conf(
	'postgresql.conf', qq{
	shared_buffers = 1MB
	jit = off
	allow_in_place_tablespaces = on
	parallel_setup_cost = 0
	min_parallel_table_scan_size = 0
	parallel_leader_participation = off
	pgfit.work_mem = ${budget_mb}MB});
$node->start;
$node->safe_psql(
	'postgres', q{
	CREATE EXTENSION pgfit;
	CREATE TABLESPACE elsewhere LOCATION '';
	CREATE TABLE t AS
	SELECT i, i % 4 AS g, sin(i) AS x, sin(i) > cos(3 * i) AS z, 1 + abs(cos(i)) AS w FROM generate_series(1, 200000) i;
	ANALYZE t;
	CREATE TABLE fit AS SELECT logreg_train(t.*, 'z ~ x', '{"weights": "w"}') AS model FROM t;
	CREATE FUNCTION auc() RETURNS float8 LANGUAGE plpgsql PARALLEL RESTRICTED SET temp_tablespaces = elsewhere
	AS 'BEGIN RETURN (SELECT (logreg_evaluate((SELECT model FROM fit), t.*)).auc FROM t); END'});

my $evaluate = 'logreg_evaluate((SELECT model FROM fit), t.*)';
my $by_group = "SELECT g, ($evaluate).auc FROM t GROUP BY g ORDER BY g";

sub files
{
	my @files;

	find(sub { push @files, $_ if /^pgsql_tmp./ }, $node->data_dir);
	return "@files";
}

sub serially { return $node->safe_psql('postgres', "SET max_parallel_workers_per_gather = 0; $_[0]"); }

# The files must be gone while the session, and even the transaction, goes on.
my $session = $node->background_psql('postgres', on_error_stop => 0);

sub check
{
	my ($name, $sql, $expected) = @_;
	my $output = $session->query("BEGIN; SAVEPOINT before; $sql;") . $session->{stderr};

	$session->{stderr} = '';
	like($output, $expected, $name);
	is(files(), '', "$name: no file is left");
	$session->query_safe('ROLLBACK');
}

my $auc = serially("SELECT ($evaluate).auc FROM t");
my $first = serially("$by_group LIMIT 1");

check("a session's first query", "SELECT ($evaluate).auc, 'files: ' || pg_ls_dir('base/pgsql_tmp') FROM t",
	qr/^\Q$auc\E\|files: .*fileset/m);
check('groups that are never read', "$by_group LIMIT 1", qr/^\Q$first\E/);
check('another tablespace', "SET LOCAL temp_tablespaces = elsewhere; SELECT ($evaluate).auc FROM t", qr/^\Q$auc\E/);
check('one evaluation inside another', "SELECT count(auc) FILTER (WHERE auc() + 0 * g = $auc) FROM ($by_group) s", qr/^4/);
check('an error in the leader', "SELECT 1 / (g - 1), auc FROM ($by_group) s", qr/division by zero/);
check(
	'an error in a worker that has written a file',
	"SET LOCAL enable_hashagg = off; SELECT $evaluate, sum(1 / (g - 3)) FROM t GROUP BY g",
	qr/division by zero.*parallel worker/s);
check('temp_file_limit', "SET LOCAL temp_file_limit = '512kB'; $by_group", qr/temp_file_limit/);
check('a cancel', "SELECT auc, pg_cancel_backend(pg_backend_pid()) FROM ($by_group) s", qr/canceling statement/);
check('no worker is free', "SET LOCAL max_parallel_workers = 0; SELECT ($evaluate).auc FROM t", qr/^\Q$auc\E/);
$session->quit;

my (undef, undef, $errors) = $node->psql('postgres', "SELECT auc, pg_terminate_backend(pg_backend_pid()) FROM ($by_group) s");
like($errors, qr/terminating connection/, 'a terminated leader');
$node->poll_query_until('postgres', q{SELECT count(*) = 1 FROM pg_stat_activity WHERE backend_type = 'client backend'});
is(files(), '', 'a terminated leader: no file is left');

like(
	$node->safe_psql('postgres', 'EXPLAIN SELECT logreg_evaluate(model, z, to_jsonb(x)) FROM t, fit'),
	qr/Partial Aggregate.*Materialize/s,
	"a session's first query scans the model's table once in each worker");

# The workers send 160 MB of scores and weights.
my $large = "SELECT ($evaluate).auc FROM t, generate_series(1, 50)";
like($node->safe_psql('postgres', "EXPLAIN $large"), qr/Partial Aggregate/, 'many rows: the plan');
my ($large_auc, $peak_kb) =
  $node->safe_psql('postgres', "$large; SELECT pg_read_file('/proc/self/status', 0, 10000)") =~ /^(\S+).*VmHWM:\s*(\d+)/s;
cmp_ok(abs($large_auc - $auc), '<', 1e-14, 'many rows: repeating each row leaves the AUC as it was');
cmp_ok($peak_kb / 1024, '<', $budget_mb + $allowance_mb, "many rows: the leader's peak memory");

done_testing();
