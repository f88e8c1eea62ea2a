# A statement that waits for another's update scores the new version of the row.
use strict;
use warnings;
use PostgreSQL::Test::Cluster;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('concurrent_scores');
$node->init;
$node->start;

# The model gives 2 * x.  The table is long enough for the plan to choose columns.
my $model = $node->safe_psql(
	'postgres', q{
	CREATE EXTENSION pgfit;
	CREATE TABLE plain (id int PRIMARY KEY, note text, x float8, y float8);
	ALTER TABLE plain ALTER note SET STORAGE external;
	INSERT INTO plain SELECT i, repeat('n', 1500 * (i % 3)), i, 2 * i FROM generate_series(1, 900) i;
	CREATE TABLE parted (LIKE plain) PARTITION BY RANGE (id);
	CREATE TABLE reversed (y float8, x float8, note text, id int NOT NULL);
	ALTER TABLE parted ATTACH PARTITION reversed FOR VALUES FROM (1) TO (500);
	CREATE TABLE alike PARTITION OF parted DEFAULT;
	INSERT INTO parted TABLE plain;
	ANALYZE;
	SELECT format('%L::linreg_model', linreg_fit(t.*, 'y ~ x')) FROM plain t});
my $score = "round(linreg_predict($model, t.*))";

# The rows 1 and 2 pass the filter at first.  The other session moves one out of it, and one within.
my @cases = (
	[ 'an update', "UPDATE TABLE t SET y = $score WHERE $score < 5 RETURNING id, y", '2|-20' ],
	[ 'a lock', "SELECT id, $score FROM TABLE t WHERE $score < 5 FOR UPDATE", '2|-20' ],
	[
		'an update from a join',
		"UPDATE TABLE u SET y = u.x + $score FROM TABLE t WHERE t.id = u.id + 600 AND u.x < 3 RETURNING u.id, u.y",
		'2|1194'
	]);

my $writer = $node->background_psql('postgres');
my $waiter = $node->background_psql('postgres');
for my $enabled ('on', 'off')
{
	$waiter->query_safe("SET pgfit.enable_scan = $enabled");
	for my $table ('plain', 'parted')
	{
		for my $case (@cases)
		{
			my ($name, $query, $expected) = @$case;

			$query =~ s/TABLE/$table/g;
			$name .= " of $table, with the node $enabled";
			is($waiter->query_safe("EXPLAIN $query") =~ /pgfit rows/ ? 'on' : 'off', $enabled, "plan of $name");

			$writer->query_safe("UPDATE $table SET x = id WHERE id < 3");
			$writer->query_safe("BEGIN; UPDATE $table SET x = CASE id WHEN 1 THEN 10 ELSE -10 END WHERE id < 3");
			$waiter->query_until(qr/sent\n/, "\\echo sent\n$query;\n");
			$node->poll_query_until('postgres', 'SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted)')
			  or die 'the statement did not wait';
			$writer->query_safe('COMMIT');
			is($waiter->query_safe(''), $expected, $name);
		}
	}
}
$writer->quit;
$waiter->quit;

done_testing;
