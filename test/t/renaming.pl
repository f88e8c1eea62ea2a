# A stored score is still guarded against renaming after a dump and restore, and after pg_upgrade.
use strict;
use warnings;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $old = PostgreSQL::Test::Cluster->new('old');
$old->init;
$old->start;

# pg_upgrade re-creates a dropped column and drops it again, which the guard must let it do.
$old->safe_psql(
	'postgres', q{
	CREATE EXTENSION pgfit;
	CREATE TYPE e AS ENUM ('a', 'b');
	CREATE TABLE t AS SELECT 0 AS gone, (ARRAY['a', 'b'])[1 + i % 2]::e AS g, i % 2 * 10 + sin(i) AS y
	FROM generate_series(1, 100) i;
	SELECT linreg_fit(t.*, 'y ~ g') AS m FROM t \gset
	CREATE INDEX by_score ON t (linreg_predict(:'m'::linreg_model, t.*));
	ALTER TABLE t ADD CHECK (linreg_predict(:'m'::linreg_model, t.*) < 99), DROP gone;});

sub is_guarded
{
	my ($node, $database, $when) = @_;

	for my $change (q{ALTER TYPE e RENAME VALUE 'b' TO 'c'}, 'ALTER TABLE t RENAME g TO h')
	{
		my (undef, undef, $errors) = $node->psql($database, "SET session_replication_role = replica; $change");

		like($errors, qr/ERROR: .* depends on/, "$when: $change");
	}
	is($node->psql($database, 'ALTER TABLE t RENAME y TO label'), 0, "$when: an unread column can be renamed");
}

my $dump = $old->basedir . '/dump';
$old->safe_psql('postgres', 'CREATE DATABASE restored');
command_ok([ 'pg_dump', '--format=custom', "--file=$dump", $old->connstr('postgres') ], 'pg_dump');
command_ok([ 'pg_restore', '--exit-on-error', '--dbname', $old->connstr('restored'), $dump ], 'pg_restore');
is_guarded($old, 'restored', 'after a restore');
$old->stop;

my $new = PostgreSQL::Test::Cluster->new('new');
my $programs = $old->config_data('--bindir');
$new->init;
command_ok(
	[
		'pg_upgrade', '--no-sync', '-d', $old->data_dir, '-D', $new->data_dir, '-b', $programs, '-B', $programs,
		'-s', $new->host, '-p', $old->port, '-P', $new->port
	],
	'pg_upgrade');
$new->start;
is_guarded($new, 'postgres', 'after pg_upgrade');
$new->stop;
done_testing();
