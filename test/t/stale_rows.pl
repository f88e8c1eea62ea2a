# A row that is older than a change of its type is refused, where the server can tell.
use strict;
use warnings;
use PostgreSQL::Test::Cluster;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('stale_rows');
$node->init;
$node->start;
plan skip_all => 'this server does not give composite values a version'
  unless $node->safe_psql('postgres', "SELECT current_setting('composite_type_mismatch', true)");

$node->safe_psql(
	'postgres', q{
	CREATE EXTENSION pgfit;
	CREATE TYPE features AS (y float8, g bigint);
	CREATE TABLE fit AS
	SELECT linreg_fit(t.*, 'y ~ g') AS model FROM (SELECT i AS y, (i % 2)::text AS g FROM generate_series(1, 9) i) t});

for my $call ('linreg_predict(model, old[1])', 'linreg_evaluate(model, old[1])', "linreg_fit(old[1], 'y ~ g')")
{
	my (undef, undef, $messages) = $node->psql(
		'postgres', qq{
		DO \$\$
		DECLARE
			old features[] := ARRAY[ROW(1, 2000000000)::features];
		BEGIN
			ALTER TYPE features ALTER ATTRIBUTE g TYPE text;
			PERFORM $call FROM fit;
		END \$\$});
	like($messages, qr/ERROR: .*was altered after/, $call);
}

done_testing;
