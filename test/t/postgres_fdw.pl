# Training on partitions that postgres_fdw keeps on two other servers.
use strict;
use warnings;
use Shards;
use Test::More;

my $coordinator = start_node('coordinator');
my @workers = map { start_node("worker$_") } 0, 1;

sub error_of
{
	my ($sql) = @_;

	return ($coordinator->psql('postgres', $sql))[2];
}

$coordinator->safe_psql('postgres',
	"CREATE EXTENSION postgres_fdw; CREATE TABLE sharded ($columns) PARTITION BY LIST (shard)");
for my $i (0, 1)
{
	my ($host, $port) = ($workers[$i]->host, $workers[$i]->port);

	$coordinator->safe_psql(
		'postgres', qq{
		CREATE SERVER worker$i FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '$host', port '$port',
			dbname 'postgres', extensions 'pgfit', async_capable 'true', batch_size '1000');
		CREATE USER MAPPING FOR CURRENT_USER SERVER worker$i});
}
for my $shard (0, 1, 3, 4)
{
	my $i = $shard % 2;

	$workers[$i]->safe_psql('postgres', qq{CREATE TABLE "part $shard" ($columns)});
	$coordinator->safe_psql('postgres',
		qq{CREATE FOREIGN TABLE "part $shard" PARTITION OF sharded FOR VALUES IN ($shard) SERVER worker$i});
}
$coordinator->safe_psql('postgres', 'CREATE TABLE local_part PARTITION OF sharded FOR VALUES IN (2)');

load_rows($coordinator, 2000);
check_models($coordinator);
check_traffic($coordinator, 2000);

$_->safe_psql('postgres', 'CREATE ROLE reader LOGIN IN ROLE pg_read_all_data') for $coordinator, @workers;
$coordinator->safe_psql('postgres',
	"CREATE USER MAPPING FOR reader SERVER worker$_ OPTIONS (user 'reader', password_required 'false')")
  for 0, 1;
check_settings($coordinator, \@workers);

# Nothing that the planner believes makes it fetch rows.  Analysed, "part 4" is known to be empty.
for my $setup (
	'ANALYZE sharded',
	q{DELETE FROM "part 1" WHERE x < 0.9999999; ANALYZE sharded},
	q{ALTER TABLE "part 4" ADD CHECK (x > 1 AND x < 0), ADD CHECK (false); SET constraint_exclusion = on},
	q{ALTER SERVER worker0 OPTIONS (use_remote_estimate 'true')},
	q{ALTER SERVER worker0 OPTIONS (fdw_startup_cost '1e9', fdw_tuple_cost '0'); ANALYZE sharded},
	'SET cpu_operator_cost = 0; SET cpu_tuple_cost = 0; SET seq_page_cost = 0',
	'SET cpu_operator_cost = 1e6',
	'SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0',
	q{SELECT FROM pg_settings, set_config(name, (setting = 'off')::text, true)
	  WHERE name LIKE 'enable\_%' AND name <> 'enable_async_append'})
{
	my ($status, $output, $messages) = $coordinator->psql(
		'postgres', qq{
		BEGIN;
		$setup;
		SELECT (logreg_train_sharded('sharded', 'sold ~ x')).n = count(*) FROM sharded});

	is("$output $messages" =~ s/^\s+//r, 't ', $setup =~ s/\s+/ /gr);
}

# Two hundred partitions on two servers take two connections.
$coordinator->safe_psql('postgres', join ';', 'CREATE TABLE many (LIKE sharded)',
	map { "CREATE FOREIGN TABLE many$_ () INHERITS (many) SERVER worker@{[ $_ % 2 ]} OPTIONS (table_name 'part @{[ 3 * ($_ % 2) ]}')" } 1 .. 200);
is( $coordinator->safe_psql(
		'postgres', q{
		SELECT (linreg_fit_sharded('many', 'y ~ x')).n = 100 * count(*) FROM sharded WHERE shard IN (0, 3)}),
	't', '200 partitions');

# Each partition's one row says how many of our memory contexts its server has at the time.
$workers[0]->safe_psql('postgres',
	q{CREATE VIEW contexts AS SELECT count(*) AS y FROM pg_backend_memory_contexts WHERE name LIKE 'pgfit%'});
is( $coordinator->safe_psql(
		'postgres',
		join ';',
		'CREATE TABLE contexts (y bigint)',
		(map { "CREATE FOREIGN TABLE contexts$_ () INHERITS (contexts) SERVER worker0 OPTIONS (table_name 'contexts')" } 1 .. 5),
		q{SELECT n, coef FROM linreg_fit_sharded('contexts', 'y ~ 1')}),
	'5|{0}',
	"a partition's state is freed when it has answered");

# More columns than a function has arguments.
my $wide = join ', ', map { "sin(i * $_.5 + $_) AS c$_" } 1 .. 150;
$_->safe_psql('postgres', "CREATE TABLE wide AS SELECT $wide FROM generate_series(1, 400) i")
  for $coordinator, $workers[0];
is( $coordinator->safe_psql(
		'postgres', q{
		CREATE SCHEMA remote;
		IMPORT FOREIGN SCHEMA public LIMIT TO (wide) FROM SERVER worker0 INTO remote;
		SELECT (linreg_fit_sharded('remote.wide', 'c150', '{"l2": 1}')).terms =
		       (linreg_fit(t.*, 'c150', '{"l2": 1}')).terms FROM wide t}),
	't', 'a wide table');

# Each worker's scan waits until the other's has begun, which it never would if they took turns.
for my $i (0, 1)
{
	my ($host, $port) = ($workers[ 1 - $i ]->host, $workers[ 1 - $i ]->port);

	$workers[$i]->safe_psql(
		'postgres', qq{
		CREATE EXTENSION dblink;
		CREATE SEQUENCE begun;
		CREATE FUNCTION meet() RETURNS boolean LANGUAGE plpgsql AS \$\$
		BEGIN
			PERFORM nextval('public.begun');
			FOR attempt IN 1 .. 1000 LOOP
				IF (SELECT is_called FROM public.dblink('host=$host port=$port dbname=postgres',
						'SELECT is_called FROM begun') d (is_called boolean)) THEN
					RETURN true;
				END IF;
				PERFORM pg_sleep(0.02);
			END LOOP;
			RETURN false;
		END \$\$;
		CREATE VIEW meeting AS SELECT $i AS shard, i AS x, i % 3 AS y FROM generate_series(1, 5) i WHERE (SELECT meet());
		CREATE VIEW changing AS SELECT i + random() AS x, i % 2 AS y FROM generate_series(1, 50) i});
}
is( $coordinator->safe_psql(
		'postgres', q{
		CREATE TABLE meeting (shard int, x int, y int) PARTITION BY LIST (shard);
		CREATE FOREIGN TABLE meeting0 PARTITION OF meeting FOR VALUES IN (0) SERVER worker0 OPTIONS (table_name 'meeting');
		CREATE FOREIGN TABLE meeting1 PARTITION OF meeting FOR VALUES IN (1) SERVER worker1 OPTIONS (table_name 'meeting');
		SELECT (linreg_fit_sharded('meeting', 'y ~ x')).n}),
	10, 'shards work at the same time');

like(
	error_of(q{CREATE FOREIGN TABLE changing (x float8, y int) SERVER worker0;
		SELECT logreg_train_sharded('changing', 'y ~ x')}),
	qr/rows changed on a shard during training/,
	'rows that change between rounds');
like(
	error_of(q{BEGIN; ALTER SERVER worker1 OPTIONS (DROP extensions); SELECT linreg_fit_sharded('sharded', 'y ~ x')}),
	qr/would fetch the rows of foreign table "part 1"/,
	'rows never travel');
like(
	error_of(q{BEGIN; ALTER SERVER worker1 OPTIONS (DROP async_capable); SELECT linreg_fit_sharded('sharded', 'y ~ x')}),
	qr/read one after another/,
	'a notice if shards must take turns');
like(
	error_of(q{BEGIN; CREATE ROLE analyst; SET ROLE analyst; SELECT linreg_fit_sharded('whole', 'y ~ x')}),
	qr/permission denied for table whole/,
	"the caller's rights apply");
like(
	error_of(q{BEGIN; CREATE ROLE analyst; ALTER TABLE sharded ENABLE ROW LEVEL SECURITY;
		SET ROLE analyst; SELECT linreg_fit_sharded('sharded', 'y ~ x')}),
	qr/cannot apply the row-level security/,
	'policies are not bypassed');

$workers[1]->stop;
like(error_of(q{SELECT logreg_train_sharded('sharded', 'sold ~ x')}),
	qr/could not connect to server "worker1"/, 'a shard that is down');

done_testing;
