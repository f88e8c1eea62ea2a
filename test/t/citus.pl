# Training on a table that Citus spreads over two workers.
use strict;
use warnings;
use Shards;
use Test::More;

chomp(my $sharedir = `pg_config --sharedir`);
plan skip_all => 'Citus is not installed' unless -e "$sharedir/extension/citus.control";

my ($coordinator, @workers) =
  map { start_node($_, "shared_preload_libraries = citus") } qw(coordinator worker0 worker1);

$_->safe_psql('postgres', 'CREATE EXTENSION citus') for $coordinator, @workers;
$coordinator->safe_psql('postgres', sprintf "SELECT citus_add_node('%s', %d)", $_->host, $_->port)
  for @workers;
$coordinator->safe_psql('postgres',
	"CREATE TABLE sharded ($columns); SELECT create_distributed_table('sharded', 'shard', shard_count => 8)");

load_rows($coordinator, 2000);
check_models($coordinator);
check_traffic($coordinator, 2000);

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
like(error_of('NONE'), qr/could not read shard \d+ of table "sharded"/, 'a shard that is down');

done_testing;
