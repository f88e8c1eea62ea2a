# The fit node beside other sessions, on a standby, short of memory, and when its processes are stopped.
use strict;
use warnings;
use List::Util qw(sum);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes qw(usleep);

my $node = PostgreSQL::Test::Cluster->new('primary');
$node->init(allows_streaming => 1);
$node->append_conf(
	'postgresql.conf', q{
	log_min_messages = notice
	log_statement = none
	autovacuum = off
	jit = off
	max_parallel_workers_per_gather = 3
	max_parallel_workers = 16
	max_worker_processes = 16});
$node->start;

# A scan whose condition is pass_gate(i) waits in each process while another session has locked the table "gate".
$node->safe_psql(
	'postgres', q{
	CREATE EXTENSION pgfit;
	CREATE TABLE t WITH (parallel_workers = 3) AS
	SELECT i, i % 40 AS site, hashint4(i) % 3 = 0 AS z, sin(i) + cos(3 * i) AS y, sin(i) AS a, nullif(i % 97, 0) AS gappy,
	       CASE WHEN i % 3 = 0 THEN 'Île' WHEN i > 7000 THEN ' WEST' ELSE 'west' END AS g, 1 + (i > 7000)::int / 2.0 AS w
	FROM generate_series(1, 8000) i;
	ANALYZE t;
	CREATE TABLE gate ();
	CREATE FUNCTION pass_gate(i int) RETURNS boolean LANGUAGE plpgsql STABLE PARALLEL SAFE
	AS 'BEGIN PERFORM FROM gate; RETURN true; END';
	CREATE FUNCTION own_pid(i int) RETURNS int LANGUAGE plpgsql STABLE PARALLEL SAFE
	AS 'BEGIN RETURN pg_backend_pid(); END'});

sub sql { return $node->safe_psql('postgres', $_[0]) }
sub open_session { return $node->background_psql('postgres', on_error_stop => 0) }
sub send_to { return $_[0]->query_until(qr/sent\n/, "\\echo sent\n$_[1];\n") }

# Wait for the statements that were sent to a session, and return their output and their messages.
sub outcome
{
	my ($session, $statements) = @_;
	my $output = $session->query_until(qr/^done\n/m, ($statements // '') . ";\n\\echo done\n\\warn done\n");

	pump_until($session->{run}, $session->{timeout}, \$session->{stderr}, qr/^done\n/m);
	$output .= $session->{stderr};
	$session->{stderr} = '';
	return $output =~ s/^(done\n|psql:\S+ )//mgr =~ s/\n\z//r;
}

my ($session, $other, $watcher) = map { open_session() } 1 .. 3;
my $leader = outcome($session, 'SELECT pg_backend_pid()');

sub wait_until
{
	for (1 .. 100 * $PostgreSQL::Test::Utils::timeout_default)
	{
		return if outcome($watcher, "SELECT $_[0]") eq 't';
		usleep(10_000);
	}
	die "timed out waiting until $_[0]";
}

sub wait_for_locks { return wait_until("count(*) = $_[0] FROM pg_locks WHERE NOT granted") }

sub has_workers
{
	my ($session, $query, $count, $name) = @_;

	return like(outcome($session, "EXPLAIN ANALYZE $query"),
		qr/Custom Scan \(pgfit\).*Workers Launched: $count\n/s, "$name: the node runs with $count workers");
}

sub without_node { return outcome($_[0], "SET pgfit.enable_scan = off; $_[1]; RESET pgfit.enable_scan") }

# A query for each way in which processes share a job.  Its %s is a condition on the rows.
sub digest { return "SELECT sum((m).n), round(sum((m).coef[2])::numeric, 8) FROM (SELECT $_[0]) fits" }
my %ways = (
	joint => digest(q{logreg_train(t.*, 'z ~ a + g', '{"exact_text": true}') AS m FROM t WHERE %s}),
	relayed => digest(q{linreg_fit(t.*, 'y ~ a', '{"cluster": "site"}') AS m FROM t WHERE %s}),
	grouped => digest(q{linreg_fit(y, ARRAY[a]) AS m FROM t WHERE %s GROUP BY site}));

for my $call (
	q{logreg_train(t.*, 'z ~ a')}, 'logreg_train(z, ARRAY[a], NULL, 1)',
	q{linreg_fit(t.*, 'y ~ a', '{}')}, 'linreg_accumulate(y, ARRAY[a])',
	q{glm_fit(t.*, 'site ~ a', '{"family": "poisson"}')}, q{glm_fit(y, ARRAY[a], '{"family": "gaussian"}')})
{
	like(sql("EXPLAIN ANALYZE SELECT $call FROM t"), qr/^Custom Scan \(pgfit\).*Workers Launched: 3\n/s,
		"a session's first query has the node for $call");
}
unlike(sql("SET pgfit.enable_scan = off; EXPLAIN SELECT logreg_train(z, ARRAY[a]) FROM t"),
	qr/Custom Scan/, 'the setting works before the library is loaded');

# The messages are the same, down to their counts and details.
my %noisy = (
	'missing values and spellings' =>
	  [ q{(logreg_train(t.*, 'z ~ gappy + g')).terms FROM t}, qr/skipped 82 rows.*spellings of 1 level/s ],
	'the same in relayed rows' =>
	  [ q{(linreg_fit(t.*, 'y ~ gappy + g', '{"cluster": "z"}')).terms FROM t}, qr/skipped 82 rows.*few clusters/s ],
	'weights that only a worker sees' =>
	  [ q{(logreg_train(t.*, 'z ~ a', '{"weights": "w"}')).n FROM t}, qr/sampling weights in 1 fit/ ],
	'separation' => [ q{(logreg_train(z, ARRAY[z::int, a])).status FROM t}, qr/separated in 1 fit/ ],
	'groups in every process' => [
		q{count(m) FROM (SELECT logreg_train(t.*, 'z ~ gappy', '{"max_iter": 1}') AS m FROM t GROUP BY site) s},
		qr/skipped 82 rows.*40 fits ran out/s
	]);
for my $name (sort keys %noisy)
{
	my ($query, $messages) = @{ $noisy{$name} };
	my $expected = without_node($session, "SET client_encoding = LATIN1; SELECT $query");

	like($expected, $messages, "$name: there are messages");
	for my $workers (0, 1, 3)
	{
		is(outcome($session, "SET max_parallel_workers_per_gather = $workers; SELECT $query"),
			$expected, "$name: they are the same with $workers workers");
		has_workers($session, "SELECT $query", $workers, $name);
	}
}
outcome($session, 'RESET client_encoding');

# The knots, levels, pairs and notices of s() do not depend on how the rows reach the fit.
for my $grouping ('', 'GROUP BY site % 2')
{
	my $query = qq{SELECT md5((m).terms::text), round((m).loss::numeric, 7)
		FROM (SELECT linreg_fit(t.*, 'y ~ s(a) + s(gappy) + s(g) + (1 | i) + s(site)', '{"pairs": 1}') AS m
		      FROM t $grouping) s ORDER BY 1};
	my $expected = without_node($other, $query);

	like($expected, qr/^\w{32}\|.*spellings of \d level.*left \d categor/s, 's() gives a model and notices');
	for my $budget ('64kB', '64MB')
	{
		is(outcome($other, "SET pgfit.work_mem = '$budget'; $query"), $expected, "they are the same in parallel in $budget");
		has_workers($other, $query, 3, 's()');
	}
}

# Other sessions' writes are not seen until they commit, and not then by a snapshot already taken.
my $write = q{UPDATE t SET y = y + a, z = NOT z WHERE i % 7 = 0; DELETE FROM t WHERE i = (SELECT max(i) FROM t);
	INSERT INTO t SELECT * FROM t WHERE i % 50 = 1};
for my $way (sort keys %ways)
{
	my $query = sprintf $ways{$way}, 'pass_gate(i)';
	my $before = without_node($session, $query);
	my $after;

	has_workers($session, $query, 3, $way);
	outcome($other, "BEGIN; $write");
	is(outcome($session, $query), $before, "$way: uncommitted writes are not seen");

	outcome($other, 'LOCK gate');
	send_to($session, $query);
	wait_for_locks(4);
	outcome($other, 'COMMIT');
	is(outcome($session), $before, "$way: nor are writes that commit during the scan");

	$after = without_node($session, "BEGIN ISOLATION LEVEL REPEATABLE READ; $query");
	isnt($after, $before, "$way: the writes change the fit");
	outcome($other, "$write; VACUUM (TRUNCATE false) t");
	is(outcome($session, "$query; COMMIT"), $after, "$way: repeatable read keeps its snapshot through a vacuum");
}

# Each transaction writes what the other has read, so they cannot both commit.  The fit reads the
# written row in a worker, or has no page to read at all.
sql('CREATE TABLE results (n bigint); CREATE TABLE empty (LIKE t) WITH (parallel_workers = 3)');
for my $case ([ 't', 'UPDATE t SET a = 0 WHERE i = 7000' ], [ 'empty', 'INSERT INTO empty VALUES (1)' ])
{
	my ($table, $change) = @$case;
	my $fit = "INSERT INTO results SELECT (linreg_fit(y, ARRAY[a])).n FROM $table";

	outcome($_, 'BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT') for $session, $other;
	has_workers($session, $fit, 3, "a serializable fit of $table");
	is(outcome($other, "SELECT FROM results; $change; COMMIT"), '', 'the first to commit succeeds');
	like(outcome($session, 'COMMIT'), qr/could not serialize/, 'a write after the scan is a conflict');
	sql('TRUNCATE results, empty');

	outcome($_, 'BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT') for $session, $other;
	outcome($other, "SELECT FROM results; $change; COMMIT");
	like(outcome($session, "$fit; COMMIT"), qr/could not serialize/, 'so is a write before it');
	sql('TRUNCATE results, empty');
}

# An UPDATE that waits for another evaluates its subquery again, for the row's new version.
sql('CREATE TABLE sizes (site int, n bigint); INSERT INTO sizes VALUES (1, 0)');
for my $condition ('site <= sizes.site', 'site <= (SELECT sizes.site)')
{
	my $update = "UPDATE sizes SET n = (SELECT (logreg_train(z, ARRAY[a])).n FROM t WHERE $condition)";

	has_workers($session, $update, $condition =~ /SELECT/ ? 3 : 0, $condition);
	outcome($other, 'BEGIN; UPDATE sizes SET site = site + 1');
	send_to($session, $update);
	wait_for_locks(1);
	outcome($other, 'COMMIT');
	is(outcome($session, 'SELECT n = (SELECT count(*) FROM t WHERE site <= sizes.site) FROM sizes'),
		't', 'a rechecked update fits the rows of the new version');
}

my $workers = "pg_stat_activity WHERE leader_pid = $leader";

# The session has left parallel mode, and has no worker, file or memory of a fit.
sub is_clean
{
	return is(
		outcome(
			$session, qq{UPDATE sizes SET n = 0;
			SELECT (SELECT count(*) FROM $workers), (SELECT count(*) FROM pg_ls_tmpdir()), count(*)
			FROM pg_backend_memory_contexts WHERE name LIKE 'pgfit%'}),
		'0|0|0',
		"$_[0] leaves nothing behind");
}

sub caught
{
	return "BEGIN; DO \$\$ BEGIN EXECUTE \$q\$$_[0]\$q\$; EXCEPTION WHEN query_canceled OR OTHERS THEN "
	  . q{RAISE NOTICE '%', SQLERRM; END $$};
}

my %stops = (
	'a cancelled worker' => [ "pg_cancel_backend(max(pid)) FROM $workers", qr/canceling statement due to user request/ ],
	'a terminated worker' => [ "pg_terminate_backend(max(pid)) FROM $workers", qr/due to administrator command/ ],
	'a cancelled leader' => [ "pg_cancel_backend($leader)", qr/canceling statement due to user request/ ]);
outcome($session, q{SET pgfit.work_mem = '64kB'});
for my $way (sort keys %ways)
{
	for my $process ('a worker', 'the leader')
	{
		my $survives = 'own_pid(i) ' . ($process eq 'a worker' ? '=' : '<>') . " $leader";
		my $failing = sprintf $ways{$way}, "1 / ($survives)::int = 1";

		like(outcome($session, $failing), qr/ERROR:  division by zero/, "$way: an error in $process is the query's");
		is_clean("$way: an error in $process");
		like(outcome($session, caught($failing)), qr/NOTICE:  division by zero/, "$way: it can be caught");
		is_clean("$way: a caught error in $process");
		outcome($session, 'COMMIT');
	}
	for my $stop (sort keys %stops)
	{
		outcome($other, 'BEGIN; LOCK gate');
		send_to($session, sprintf $ways{$way}, 'pass_gate(i)');
		wait_for_locks(4);
		outcome($watcher, "SELECT $stops{$stop}[0]");
		like(outcome($session), $stops{$stop}[1], "$way: $stop ends the scan");
		outcome($other, 'COMMIT');
		is_clean("$way: $stop");
	}
}

# Start a fit that does not end by itself, and wait until its solver is making passes.
sub start_solver
{
	my ($features) = @_;
	my $offset = -s $node->logfile;

	send_to(
		$session, qq{SET client_min_messages = error; SET pgfit.progress_interval = '10ms';
		SELECT logreg_train(z, $features, '{"solver": "gd", "max_iter": 1e7, "tol": 0}') FROM t});
	return $node->wait_for_log(qr/rows, iteration \d+/, $offset);
}

for my $stop (sort keys %stops)
{
	start_solver('array_fill(a, ARRAY[20])');
	is(outcome($watcher, 'SELECT count(*) FROM pg_ls_tmpdir()'), 4, 'each process has spilled');
	is(outcome($watcher, "SELECT count(*) FROM $workers AND query LIKE '%max_iter%'"), 3, 'the workers show the query');
	outcome($watcher, "SELECT $stops{$stop}[0]");
	like(outcome($session), $stops{$stop}[1], "$stop ends the solver");
	is_clean("$stop in the solver");
}

# The rows take some 40 MB in each of two processes.
outcome($session, q{SET pgfit.work_mem = '2MB'; SET max_parallel_workers_per_gather = 1});
start_solver('array_fill(a, ARRAY[1200])');
my @processes = ($leader, outcome($watcher, "SELECT pid FROM $workers"));
for my $pid (@processes)
{
	my ($private_kb) = slurp_file("/proc/$pid/status") =~ /RssAnon:\s*(\d+)/;

	cmp_ok($private_kb / 1024, '<', 16, 'a process keeps to pgfit.work_mem');
	cmp_ok(outcome($watcher, "SELECT sum(size) FROM pg_ls_tmpdir() WHERE name LIKE 'pgsql_tmp$pid.%'"),
		'>', 30e6, 'and has the rest of its rows in a file');
}
outcome($watcher, "SELECT pg_terminate_backend($leader)");
wait_until("NOT EXISTS (SELECT FROM pg_stat_activity WHERE pid IN (@{[ join ', ', @processes ]}))");
is(outcome($watcher, 'SELECT count(*) FROM pg_ls_tmpdir()'), 0, 'a terminated leader takes its worker and their files');
$session->{run}->finish;
$session = open_session();

# A few bytes of a file are written twice, and EXPLAIN counts them twice.
for my $rest ('FROM t', 'FROM t GROUP BY site')
{
	my $query = digest("logreg_train(z, ARRAY[a, y, a * a, a * y, y * y]) AS m $rest");
	my $expected = without_node($session, "RESET pgfit.work_mem; $query");
	my $plan = outcome(
		$session, qq{SET pgfit.work_mem = '64kB'; SET log_temp_files = 0; SET client_min_messages = log;
		EXPLAIN ANALYZE $query; RESET client_min_messages});
	my ($spilled) = $plan =~ /Spilled: (\d+) bytes/;
	my @sizes = $plan =~ /temporary file: .* size (\d+)/g;

	is(@sizes, 4, "$rest: each process spills");
	cmp_ok(abs($spilled / sum(@sizes) - 1), '<', 0.1, "$rest: EXPLAIN counts all their files");
	is(outcome($session, $query), $expected, "$rest: spilling does not change the fit");
}

$node->backup('backup');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($node, 'backup', has_streaming => 1);
$standby->start;
outcome($other, "$write; BEGIN; $write");
$node->safe_psql('postgres', 'SELECT pg_switch_wal()');
$node->wait_for_catchup($standby);
my $reader = $standby->background_psql('postgres', on_error_stop => 0);
for my $way (sort keys %ways)
{
	my $query = sprintf $ways{$way}, 'true';

	has_workers($reader, $query, 3, "$way on a standby");
	is(outcome($reader, "SET pgfit.work_mem = '64kB'; $query"), without_node($session, $query), "$way: the standby agrees");
}

$_->quit for $session, $other, $watcher, $reader;
$_->stop for $standby, $node;
unlike(slurp_file($_->logfile), qr/leak|not closed|still active|terminated by signal|PANIC/, 'the server saw nothing amiss')
  for $node, $standby;
done_testing();
