# Training on a table that Citus spreads over two workers.
use strict;
use warnings;
use Shards;
use Test::More;

chomp(my $sharedir = `pg_config --sharedir`);
plan skip_all => 'Citus is not installed' unless -e "$sharedir/extension/citus.control";

my ($coordinator, @workers) =
  map { start_node($_, "shared_preload_libraries = citus\nmax_connections = 100") } qw(coordinator worker0 worker1);

$_->safe_psql('postgres', 'CREATE EXTENSION citus') for $coordinator, @workers;
$coordinator->safe_psql('postgres', sprintf "SELECT citus_add_node('%s', %d)", $_->host, $_->port)
  for @workers;
$coordinator->safe_psql('postgres',
	"CREATE TABLE sharded ($columns); SELECT create_distributed_table('sharded', 'shard', shard_count => 8)");

load_rows($coordinator, 2000);
check_models($coordinator);
check_traffic($coordinator, 2000);

# The right to read the columns in the formula is enough.
$coordinator->safe_psql('postgres',
	'CREATE ROLE reader LOGIN; GRANT SELECT (sold, x, w) ON sharded TO reader');
check_settings($coordinator, \@workers);

# Whether a sharded fit has the rows and the coefficients of the aggregate over "whole".
sub agrees
{
	my ($table, $setup) = @_;

	return $coordinator->safe_psql(
		'postgres', qq{
		$setup;
		SELECT a.n = (b).n AND abs(a.coef[2] / (b).coef[2] - 1) < 1e-9
		FROM public.logreg_train_sharded('$table', 'sold ~ x') a,
		     (SELECT public.logreg_train(t.*, 'sold ~ x') AS b FROM public.whole t) s});
}

$coordinator->safe_psql(
	'postgres', q{
	SET citus.multi_shard_modify_mode = sequential;
	CREATE SCHEMA "odd %s.schema";
	CREATE TABLE "odd %s.schema"."many %s. Shards" AS SELECT * FROM whole;
	SELECT create_distributed_table('"odd %s.schema"."many %s. Shards"', 'at', shard_count => 200);
	CREATE TABLE everywhere AS SELECT * FROM whole;
	SELECT create_reference_table('everywhere');
	CREATE TABLE parted (LIKE whole) PARTITION BY LIST (w);
	CREATE TABLE parted1 PARTITION OF parted FOR VALUES IN (1);
	CREATE TABLE parted2 PARTITION OF parted DEFAULT;
	SELECT create_distributed_table('parted', 'at', shard_count => 3);
	INSERT INTO parted SELECT * FROM whole;
	CREATE VIEW seen AS SELECT * FROM sharded});
is(agrees('"odd %s.schema"."many %s. Shards"', ''), 't', '200 shards, with 100 connections to a node');
is(agrees('sharded', 'SET citus.max_adaptive_executor_pool_size = 1'), 't', 'one connection to a node');
is(agrees('everywhere', ''), 't', 'a reference table is read once');
is(agrees('parted', ''), 't', 'a partitioned table');
is(agrees('seen', ''), 't', 'a view');

# On the workers, an empty table of the same name comes before each shard in the search path.
for my $worker (@workers)
{
	$worker->safe_psql(
		'postgres', q{
		SET citus.enable_ddl_propagation = off;
		SET citus.override_table_visibility = off;
		CREATE SCHEMA decoys;
		SELECT format('CREATE TABLE decoys.%I (LIKE %1$I)', relname) FROM pg_class WHERE relname ~ '^sharded_\d+$' \gexec
		ALTER DATABASE postgres SET search_path = decoys, public});
}
is(agrees('public.sharded', "SET search_path = ''"), 't', 'no search path matters');

for my $change ('DELETE FROM parted', 'DELETE FROM parted1', 'TRUNCATE parted')
{
	like(
		($coordinator->psql('postgres', "BEGIN; $change; SELECT linreg_fit_sharded('parted', 'y ~ x')"))[2],
		qr/in a transaction that has changed it/,
		"an uncommitted $change");
}
is( $coordinator->safe_psql(
		'postgres', q{
		BEGIN;
		DELETE FROM parted1;
		SELECT (linreg_fit(t.*, 'y ~ x')).n = count(*) FROM parted t}),
	't', 'the aggregate sees uncommitted changes');

# A policy that gives each scan other rows stands in for a concurrent writer.
$coordinator->safe_psql(
	'postgres', q{
	CREATE ROLE analyst LOGIN;
	CREATE ROLE stranger LOGIN;
	GRANT SELECT ON sharded TO analyst;
	ALTER TABLE sharded ENABLE ROW LEVEL SECURITY;
	CREATE POLICY some_rows ON sharded USING (random() < 0.5)});

sub error_of
{
	my ($role) = @_;

	return ($coordinator->psql('postgres', "SET ROLE $role; SELECT logreg_train_sharded('sharded', 'sold ~ x')"))[2];
}

like(error_of('analyst'), qr/rows changed on a shard during training/, 'rows that change between rounds');
like(error_of('stranger'), qr/permission denied/, "the caller's rights apply");
$workers[1]->stop;
like(error_of('NONE'), qr/could not read the shards of table "sharded" on node/, 'a shard that is down');

done_testing;
