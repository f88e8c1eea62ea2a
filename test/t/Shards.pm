# What must hold of a sharded table, whichever engine distributes it.
package Shards;

use strict;
use warnings;
use Exporter 'import';
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

our @EXPORT = qw(start_node $columns load_rows check_models check_traffic check_settings);

# The quotes and the percent sign must reach the shards as text.
our $columns = q{shard int, x float8, "it's 100%s" float8, at timestamptz, "re""gion" text,
	w int, o float8, y float8, sold boolean, grade text, tier text, unused point};

sub start_node
{
	my ($name, $settings) = @_;
	my $node = PostgreSQL::Test::Cluster->new($name);

	$node->init;
	$node->append_conf('postgresql.conf', $settings // '');
	$node->start;
	$node->safe_psql('postgres', 'CREATE EXTENSION pgfit');
	return $node;
}

# Shard value 3 has one class and a level of its own, and no row has the value 4.  Value 1 lacks
# the tier that most rows have.
sub load_rows
{
	my ($node, $count) = @_;

	$node->safe_psql(
		'postgres', qq{
		SET client_min_messages = warning;
		DROP TABLE IF EXISTS whole;
		CREATE TABLE whole ($columns);
		INSERT INTO whole
		SELECT i % 4, sin(i), nullif(i % 50, 7), timestamptz '2024-01-01 00:00Z' + i * interval '1 ms',
		       CASE WHEN i % 8 = 3 THEN 'Île' WHEN i % 4 = 1 AND i % 3 = 0 THEN ' WEST' WHEN i % 5 = 0 THEN 'west'
		            ELSE 'east' END,
		       1 + i % 3, abs(cos(5 * i)), sin(i) + cos(7 * i), i % 4 = 3 OR 2 * sin(i) + 3 * cos(7 * i) > 0,
		       chr(97 + floor(1.5 + sin(i) / 2 + cos(11 * i))::int), CASE WHEN i % 4 = 1 THEN 'new' ELSE 'old' END
		FROM generate_series(1, $count) i;
		DELETE FROM sharded;
		INSERT INTO sharded SELECT * FROM whole});
	return;
}

my $well_posed = q{sold ~ x + "it''s 100%s" + at};

# Labels for glm_fit, from columns that the other fits use too.
my $count = 'I(w * (y > 0) + 9 * (y > 1.5))';
my $outcomes = 'cbind(w * (y > 0), shard + sold)';

sub check_models
{
	my ($node) = @_;
	my @cases = (
		[ 'logreg_train', $well_posed, '{}', 'converged' ],
		[ 'logreg_train', 'sold ~ x + offset(o)', '{"weights": "w"}', 'converged' ],
		[ 'logreg_train', 'sold ~ x + offset(o)', '{"weights": "w", "errors": "hc0"}', 'converged' ],
		[ 'logreg_train', 'sold ~ x', '{"weights": "o"}', 'converged' ],
		[ 'logreg_train', $well_posed, '{"errors": "hc1"}', 'converged' ],
		[ 'logreg_train', 'sold ~ x + "re""gion"', '{"errors": "hc0"}', 'separated' ],
		[ 'logreg_train', 'sold ~ x + "re""gion"', '{}', 'separated' ],
		[ 'logreg_train', 'sold ~ x * "re""gion" + factor(w)', '{"l2": 1}', 'converged' ],
		[ 'logreg_train', 'sold ~ x + tier', '{}', 'converged' ],
		[ 'logreg_train', 'sold ~ . - unused - shard - y - grade', '{"l1": 10}', 'converged' ],
		[ 'logreg_train', 'sold ~ x + w + factor(w)', '{}', 'converged' ],
		[ 'logreg_train', 'sold ~ x', '{"solver": "gd", "max_iter": 3, "tol": 0}', 'iteration_limit' ],
		[ 'logreg_train', 'grade ~ x + "re""gion"', '{"multinomial": true}', 'converged' ],
		[ 'linreg_fit', 'y ~ . - unused + x:"re""gion" + shard:factor(shard)', '{"weights": "w"}', 'converged' ],
		[ 'linreg_fit', 'y ~ x + at', '{"l1": 3}', 'converged' ],
		[ 'logreg_train', "$outcomes ~ x + tier", '{}', 'converged' ],
		[ 'logreg_train', "$outcomes ~ x + offset(o)", '{"weights": "w", "errors": "hc0"}', 'converged' ],
		[ 'glm_fit', 'I(w * (y > 0) * (shard != 1)) ~ x + tier', '{"family": "poisson"}', 'separated' ],
		[ 'glm_fit', "$count ~ x + tier", '{"family": "poisson", "l1": 30}', 'converged' ]);

	for my $family (
		[ $count, '"poisson"' ], [ $count, '"quasipoisson"' ], [ $count, '"negative_binomial"' ],
		[ $count, '"negative_binomial", "theta": 2' ], [ $count, '"tweedie", "power": 1.3' ],
		[ 'exp(y)', '"gamma"' ], [ 'exp(y)', '"gamma", "link": "inverse"' ],
		[ 'y', '"gaussian"' ], [ 'exp(y)', '"gaussian", "link": "log"' ],
		[ 'sold', '"binomial", "link": "probit"' ], [ $outcomes, '"binomial"' ],
		[ $outcomes, '"quasibinomial", "link": "cloglog"' ])
	{
		my ($label, $name) = @$family;

		# Like a linear fit, this one makes no passes on the shards, and so has no robust errors.
		my $errors = $name eq '"gaussian"' ? 'classical' : 'hc1';

		push @cases, [ 'glm_fit', "$label ~ x + tier", qq({"family": $name}), 'converged' ],
		  [ 'glm_fit', "$label ~ x + offset(o / 9)", qq({"family": $name, "weights": "w", "errors": "$errors"}), 'converged' ];
	}

	for my $case (@cases)
	{
		my ($fit, $formula, $options, $status) = @$case;
		my $measures = q{'{pearson, theta, theta_std_err}'::text[]};

		# A separated term has no estimate to agree on.
		is( $node->safe_psql(
				'postgres', qq{
				SET client_min_messages = error;
				SELECT a.status, (a.status, a.n, a.n_skipped, a.terms, a.design, a.extra - $measures - 'test_chi_squares') =
				       ((b).status, (b).n, (b).n_skipped, (b).terms, (b).design, (b).extra - $measures - 'test_chi_squares'),
				       (SELECT bool_and(s1 IS NOT DISTINCT FROM s2 OR (abs(s1 - s2) <= 1e-7 * abs(s2)) IS TRUE)
				        FROM (SELECT * FROM unnest(a.statistics[:7], (b).statistics[:7]) UNION ALL
				              SELECT jsonb_array_elements_text(a.extra -> 'test_chi_squares')::float8,
				                     jsonb_array_elements_text((b).extra -> 'test_chi_squares')::float8 UNION ALL
				              SELECT (a.extra -> key)::float8, ((b).extra -> key)::float8 FROM unnest($measures) key) u (s1, s2)),
				       (SELECT bool_and((c1 IS NULL) = (c2 IS NULL) AND (e1 IS NULL) = (e2 IS NULL)
				               AND (a.status = 'separated' AND e1 IS NULL OR abs(c1 - c2) <= 1e-8 * abs(c2)) IS NOT FALSE
				               AND (abs(e1 - e2) <= 1e-8 * e2) IS NOT FALSE)
				        FROM unnest(a.coef, (b).coef, a.std_err, (b).std_err) u (c1, c2, e1, e2))
				FROM ${fit}_sharded('sharded', '$formula', '$options') a,
				     (SELECT $fit(t.*, '$formula', '$options') AS b FROM whole t) s}),
			"$status|t|t|t",
			"$fit $formula $options");
	}
	return;
}

# The bytes that each round of a fit brought to the coordinator.
sub rounds
{
	my ($node, $call) = @_;
	my $messages;

	$node->psql('postgres', "SET client_min_messages = debug1; SELECT ($call).n",
		stderr => \$messages, on_error_die => 1);
	return $messages =~ /round \d+: (\d+) bytes/g;
}

# This leaves ten times the rows in the tables.
sub check_traffic
{
	my ($node, $count) = @_;
	my @calls = ("logreg_train_sharded('sharded', '$well_posed')", "linreg_fit_sharded('sharded', 'y ~ x + at')");
	my @before = map { [ rounds($node, $_) ] } @calls;

	load_rows($node, 10 * $count);
	my @after = map { [ rounds($node, $_) ] } @calls;

	note "bytes in each round: @$_" for @before, @after;
	cmp_ok(scalar @{ $_->[0] }, '<=', 10, 'a logistic fit takes at most ten rounds') for \@before, \@after;
	is(scalar @{ $after[1] }, 1, 'a linear fit takes one round');
	is("@{ $after[0] }[0, 1] @{ $after[1] }", "@{ $before[0] }[0, 1] @{ $before[1] }",
		'ten times the rows send the same bytes');
	return;
}

sub count_spilling
{
	return scalar grep { slurp_file($_->logfile) =~ /temporary file:/ } @_;
}

# The session's limits apply on the workers.  The role "reader" must be able to read the table.
sub check_settings
{
	my ($node, $workers) = @_;
	my $fit = q{SELECT (logreg_train_sharded('sharded', 'sold ~ x + factor(w)')).status};

	for my $worker (@$workers)
	{
		$worker->append_conf('postgresql.conf', "pgfit.max_terms = 2\nlog_temp_files = 0");
		$worker->restart;
	}
	is($node->safe_psql('postgres', $fit), 'converged', 'pgfit.max_terms reaches the shards');
	is(count_spilling(@$workers), 0, 'the shards need no temporary file');
	is($node->safe_psql('postgres', "SET pgfit.work_mem = '64kB'; $fit"), 'converged', 'a fit in little memory');
	is(count_spilling(@$workers), scalar @$workers, 'pgfit.work_mem reaches the shards');
	like(($node->psql('postgres', "SET ROLE reader; $fit"))[2],
		qr/more than 2 terms/, "an ordinary user cannot raise a shard's pgfit.max_terms");
	for my $worker (@$workers)
	{
		$worker->adjust_conf('postgresql.conf', 'pgfit.max_terms', undef);
		$worker->restart;
	}
	return;
}

1;
