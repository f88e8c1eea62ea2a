# However little address space is left, a fit gives its usual answer or an error, and the session
# goes on.  OpenBLAS, left to itself, hangs or exits when it cannot map a buffer.
use strict;
use warnings;
use IPC::Run;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->append_conf(
	'postgresql.conf', q{
	client_min_messages = error
	jit = off
	max_parallel_workers_per_gather = 0
	pgfit.max_threads = 4});
$node->start;
$node->safe_psql(
	'postgres', q{
	CREATE EXTENSION pgfit;
	SELECT setseed(0.5);
	CREATE TABLE d AS
	SELECT random() AS y, random() < 0.5 AS z, i % 3 AS class, ARRAY(SELECT random() FROM generate_series(1, 600) WHERE i > 0) AS x
	FROM generate_series(1, 700) i});

my %fits = (
	'200 terms' => 'linreg_fit(y, x[:200])',
	'threads' => 'linreg_fit(y, x)',
	'robust errors' => q{linreg_fit(y, x[:9], '{"errors": "hc3"}')},
	'linear lasso' => q{linreg_fit(y, x[:50], '{"l1": 1}')},
	'logistic' => q{logreg_train(z, x[:150], '{"l2": 1}')},
	'multinomial' => q{logreg_train(class, x[:60], '{"multinomial": true, "l2": "cv", "folds": 2}')});
$_ = "SELECT md5(($_)::text) FROM d;" for values %fits;
my %usual = map { $_ => $node->safe_psql('postgres', $fits{$_}) } keys %fits;

# In a new session, run $before, leave the backend so many megabytes, run the fit, lift the limit
# and run the fit again.  Returns the results of the two fits; an error's result is its SQLSTATE.
sub fit_with_room
{
	my ($fit, $megabytes, $before) = @_;
	my $script = <<~"END";
		SELECT pg_backend_pid() AS pid, (linreg_fit(1, ARRAY[1])).n \\gset
		\\setenv BACKEND :pid
		$before
		\\! prlimit --pid=\$BACKEND --as=\$(awk '/^VmSize/ { printf "%.0f", (\$2 + $megabytes * 1024) * 1024 }' /proc/\$BACKEND/status):
		$fit
		\\if :ERROR \\echo :SQLSTATE \\endif
		\\! prlimit --pid=\$BACKEND --as=unlimited:
		$fit
		END

	# A backend that spins ignores signals, so a hang ends the whole test.
	IPC::Run::run([ 'psql', '-XAtq', '-d', $node->connstr('postgres') ],
		\$script, \my $output, \my $errors, IPC::Run::timeout($PostgreSQL::Test::Utils::timeout_default));
	return join ' ', (split /\n/, $output)[ -2, -1 ];
}

is(fit_with_room($fits{'200 terms'}, 100, ''), "53200 $usual{'200 terms'}", 'no room for a buffer is an error');
is(fit_with_room($fits{'200 terms'}, 10, ''), "53200 $usual{'200 terms'}", 'so is no room for the library');
is( fit_with_room($fits{threads}, 100, $fits{'robust errors'}),
	"$usual{threads} $usual{threads}",
	'threads share a buffer if there is no room for another');

for my $name (sort keys %fits)
{
	my $usual = $usual{$name};

	like(fit_with_room($fits{$name}, $_, ''), qr/^(53200|$usual) $usual$/, "$name, with $_ MB")
	  for 0, 2, 45, 170, 210, 330;
	like(fit_with_room($fits{$name}, $_, $fits{'robust errors'}),
		qr/^(53200|$usual) $usual$/, "$name, with $_ MB after another fit")
	  for 0, 1, 4, 20, 140;
}

unlike(slurp_file($node->logfile), qr/terminated by|exited with exit code/, 'no backend died');
$node->stop;
done_testing();
