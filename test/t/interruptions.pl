# However a fit ends, in the scan or in the solver, it leaves no file, thread or memory behind.
use strict;
use warnings;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->append_conf(
	'postgresql.conf', q{
	log_min_messages = notice
	log_statement = none
	client_min_messages = error
	jit = off
	pgfit.work_mem = 1MB
	pgfit.progress_interval = 20ms});
$node->start;
$node->safe_psql(
	'postgres', q{
	CREATE EXTENSION pgfit;
	CREATE TABLE t AS
	SELECT i, i % 3 = 0 AS z, i % 10 AS site, ARRAY(SELECT hashint4(i * 30 + j) / 2 ^ 31 FROM generate_series(1, 30) j) AS x
	FROM generate_series(1, 30000) i});

# Fits that do not end by themselves, and the notices that show where they are.
my %endless = (
	scan => [
		q{SELECT logreg_train(i % 2, ARRAY[i]) FROM (SELECT generate_series(1, 1e12::bigint) AS i) s},
		qr/reading: \d{6,} rows/
	],
	'scan for s()' => [
		q{SELECT linreg_fit(s.*, 'i ~ s(.)') FROM (SELECT i, -i AS x, 'k' || i AS key FROM (SELECT generate_series(1, 1e12::bigint) AS i) s) s},
		qr/reading: \d{6,} rows/
	],
	'scan of a set' => [
		q{SELECT linreg_fit(s.*, 'i ~ tags', '{"l2": 1}')
		  FROM (SELECT i, ARRAY['k' || i % 50000, 'm' || i % 7] AS tags FROM (SELECT generate_series(1, 1e12::bigint) AS i) s) s},
		qr/reading: \d{6,} rows/
	],
	solver => [
		q{SELECT logreg_train(z, x, '{"solver": "gd", "max_iter": 1e7, "tol": 0}') FROM t},
		qr/30000 rows, iteration \d+, loss 0\.\d+/
	]);

# Fits that fail after their rows have spilled.  Those take 8 MB, and sorting them takes more.
my $limited = q{SELECT logreg_train(t.*, 'z ~ x', '%s') FROM t, set_config('temp_file_limit', '%s', true)};
my %failing = (
	'a full temp_file_limit in the scan' => [ sprintf($limited, '{}', '2MB'), qr/temp_file_limit/ ],
	'a full temp_file_limit in the solver' =>
	  [ sprintf($limited, '{"l2": "cv"}', '12MB'), qr/temp_file_limit/ ],
	'a full temp_file_limit in sorting for knots' => [
		q{SELECT linreg_fit(s.*, 'y ~ s(x)')
		  FROM (SELECT i % 7 AS y, i AS x FROM (SELECT generate_series(1, 300000) AS i) s) s, set_config('temp_file_limit', '9MB', true)},
		qr/temp_file_limit/
	],
	'too many knots' => [
		q{SELECT linreg_fit(s.*, 'y ~ s(x)')
		  FROM (SELECT i % 7 AS y, i AS x FROM (SELECT generate_series(1, 300000) AS i) s) s, set_config('pgfit.max_terms', '9', true)},
		qr/more than 9 terms/
	],
	'an error in a later row' =>
	  [ q{SELECT logreg_train(z, x || (1 / (i - 29000))::float8) FROM t}, qr/division by zero/ ],
	'an error in the solver' =>
	  [ q{SELECT logreg_train(z, x || 1e-300::float8) FROM t GROUP BY i % 2}, qr/magnitude/ ],
	'an error in a later frame' => [
		q{SELECT count(m) FROM (SELECT logreg_train(z, ARRAY[x[1] / (i - 29000)] || x[2:]) OVER (ORDER BY i / 10000) AS m FROM t) w},
		qr/division by zero/
	]);

my ($session, $pid);

sub connect_session
{
	$session = $node->background_psql('postgres', on_error_stop => 0);
	$pid = $session->query_safe(q{LOAD 'pgfit'; SELECT pg_backend_pid()});
}

# Wait for the statements sent so far, and return their errors.
sub errors
{
	my $errors;

	$session->query_until(qr/^done\n/m, "\\echo done\n\\warn done\n");
	pump_until($session->{run}, $session->{timeout}, \$session->{stderr}, qr/^done\n/m);
	($errors, $session->{stderr}) = ($session->{stderr} =~ s/^done\n//mr, '');
	return $errors;
}

sub send_query { $session->query_until(qr/sent\n/, "\\echo sent\n$_[0];\n") }
sub errors_of { send_query(@_); return errors() }

sub is_clean
{
	my ($name) = @_;
	my $threads = -d "/proc/$pid" ? () = glob "/proc/$pid/task/*" : 1;

	is( $session->query_safe(
			q{SELECT (SELECT count(*) FROM pg_ls_tmpdir()), count(*) FROM pg_backend_memory_contexts WHERE name LIKE 'pgfit%'}
		) . "|$threads",
		'0|0|1',
		"$name leaves no file or memory, and one thread");
}

sub interrupt
{
	my ($function, $query, $notice) = @_;
	my $offset = -s $node->logfile;

	send_query($query);
	$node->wait_for_log($notice, $offset);
	$node->safe_psql('postgres', "SELECT $function($pid) FROM pg_ls_tmpdir() LIMIT 1") eq 't'
	  or die 'the fit has no temporary file';
}

sub caught
{
	return "DO \$\$ BEGIN EXECUTE \$q\$$_[0]\$q\$; ASSERT false; "
	  . 'EXCEPTION WHEN query_canceled OR OTHERS THEN NULL; END $$';
}

connect_session();
for my $phase (sort keys %endless)
{
	my ($query, $notice) = @{ $endless{$phase} };
	my ($offset, $error) = (-s $node->logfile);

	# A slow machine needs a longer timeout to get that far.
	for (my $timeout = 100; slurp_file($node->logfile, $offset) !~ $notice; $timeout *= 2)
	{
		$error = errors_of("SET statement_timeout = $timeout; $query; RESET statement_timeout");
	}
	like($error, qr/statement timeout/, "a timeout ends the $phase");
	is_clean("a timeout in the $phase");

	interrupt('pg_cancel_backend', $query, $notice);
	like(errors(), qr/due to user request/, "a cancel ends the $phase");
	is_clean("a cancel in the $phase");

	interrupt('pg_cancel_backend', 'BEGIN; ' . caught($query), $notice);
	is(errors(), '', "an exception block catches a cancel in the $phase");
	is_clean("a caught cancel in the $phase");
	errors_of('COMMIT');

	interrupt('pg_terminate_backend', $query, $notice);
	ok( $node->poll_query_until(
			'postgres',
			"SELECT NOT EXISTS (SELECT FROM pg_stat_activity WHERE pid = $pid UNION ALL SELECT FROM pg_ls_tmpdir())"),
		"a backend terminated in the $phase goes, with its files");
	$session->{run}->finish;
	connect_session();
}

is(errors_of(sprintf $limited, '{}', '12MB'), '', 'the scan alone is within the larger limit');
for my $name (sort keys %failing)
{
	my ($query, $error) = @{ $failing{$name} };

	like(errors_of($query), $error, "$name ends the fit");
	is_clean($name);
	is(errors_of('BEGIN; ' . caught($query)), '', "an exception block catches $name");
	is_clean("catching $name");
	like(errors_of("DECLARE c CURSOR FOR $query; SAVEPOINT s; FETCH c; ROLLBACK TO s; COMMIT"),
		$error, "$name ends a cursor");
	is_clean("$name in a cursor");
}

# Between fetches, these cursors hold the states of the groups that are still to come.
my $open = q{BEGIN; SET LOCAL enable_sort = off;
	DECLARE c CURSOR %s FOR SELECT (logreg_train(z, x)).n FROM t GROUP BY site;};
my %endings = (
	'closing a cursor' => [ '', 'FETCH c; CLOSE c; COMMIT' ],
	'committing with an open cursor' => [ '', 'FETCH c; COMMIT' ],
	'rolling back with an open cursor' => [ '', 'FETCH c; ROLLBACK' ],
	'a cursor that outlives a savepoint' => [ '', 'SAVEPOINT s; FETCH c; ROLLBACK TO s; FETCH ALL c; COMMIT' ],
	'a cursor whose rows another fit spills' =>
	  [ '', 'FETCH c; SAVEPOINT s; SELECT (logreg_train(z, x)).n FROM t; ROLLBACK TO s; FETCH ALL c; COMMIT' ],
	'a held cursor' => [ 'WITH HOLD', 'FETCH c; COMMIT; FETCH ALL c; CLOSE c' ]);
for my $name (sort keys %endings)
{
	is(errors_of(sprintf($open, $endings{$name}[0]) . $endings{$name}[1]), '', "$name works");
	is_clean($name);
}
is( errors_of(
		q{DO $$ DECLARE r record; BEGIN
		FOR r IN SELECT (logreg_train(z, x)).n FROM t GROUP BY site LOOP ASSERT r.n = 3000; COMMIT; END LOOP; END $$}),
	'',
	'a loop over fits can commit');
is_clean('a loop that commits');

$session->quit;
$node->stop;
unlike(slurp_file($node->logfile), qr/leak|not closed|terminated by signal|PANIC/, 'the server saw nothing amiss');
done_testing();
