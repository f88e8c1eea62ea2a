# Each limit refuses before it has used much memory, and extreme values give an answer or an error.
use strict;
use warnings;
use lib 'fuzz';
use Mutate qw(seal);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->append_conf(
	'postgresql.conf', q{
	shared_buffers = 16MB
	statement_timeout = 60s
	client_min_messages = error
	log_statement = none
	jit = off
	pgfit.max_threads = 1});
$node->start;

# As "ulimit -v" does.  Backends inherit it.
my ($postmaster) = slurp_file($node->data_dir . '/postmaster.pid') =~ /(\d+)/;
system_or_bail('prlimit', "--pid=$postmaster", '--as=' . 768 * 1024**2);

my $columns = join ', ', map { "sin(i * $_) AS c$_" } 1 .. 1000;
$node->safe_psql(
	'postgres', qq{
	CREATE EXTENSION pgfit;
	CREATE VIEW wide AS SELECT i AS y, $columns FROM generate_series(1, 3) i;
	CREATE VIEW endless AS SELECT i, i % 2 AS z, 'g' || i AS g, 'h' || i AS h
	FROM (SELECT generate_series(1, 1e12::bigint) AS i) s;
	CREATE TABLE d AS SELECT i::float8 AS x, i % 3 + i AS y, i % 3 = 0 AS z, 'g' || i % 2 AS g FROM generate_series(1, 9) i;
	CREATE TABLE models AS SELECT logreg_train(d.*, 'z ~ x') AS by_row, linreg_fit(y, ARRAY[x]) AS by_array FROM d;
	CREATE FUNCTION many(element text, count int) RETURNS jsonb
	RETURN ('[' || repeat(element || ',', count - 1) || element || ']')::jsonb;
	CREATE FUNCTION names(count int) RETURNS text[] RETURN ARRAY(SELECT 'n' || generate_series(1, count))});

sub outcome
{
	my (undef, $output, $errors) = $node->psql('postgres', $_[0], extra_params => [ '-v', 'VERBOSITY=verbose' ]);
	return $output . $errors;
}

sub formula { return "SELECT linreg_fit(wide.*, 'y ~ ' || $_[0]) FROM wide"; }
sub options { return "SELECT logreg_train(z, ARRAY[x], $_[0]) FROM d"; }

# Score with a model that has some fields, and some members of its design, replaced.
sub edited
{
	my ($fields, $members) = @_;

	return qq{SELECT logreg_predict(jsonb_populate_record(by_row, jsonb_build_object($fields) ||
		jsonb_build_object('design', (by_row).design || jsonb_build_object($members))), '{"x": 1}') FROM models};
}

# Merge a partial of one array that claims this length, and ends there.
sub partial
{
	my $spec = pack 'N2 (N/a)2 N (N/a N)2', 0, 1, '', '{}', 2, 'x', 8, 'label', 0;
	my $bytes = pack 'a6 N N/a q> l> q> d>2 q> N2', 'pgfitP', 1, $spec, 0, -1, 1, 1, 0, 0, $_[0], 0;

	return "SELECT linreg_merge('\\x" . unpack('H*', seal($bytes)) . "')";
}

my $one_level = q{{"name": "g", "kind": "text", "levels": ["a"], "reference": 1}};
my @refusals = (
	[ 'the cap itself', q{SELECT length(repeat('x', 1000000000))}, qr/53200/ ],

	[ 'formula length', formula(q{repeat('c1 + ', 1000000)}), qr/54000.*262144 bytes/s ],
	[ 'nesting', formula(q{repeat('(', 100000)}), qr/54000.*32 deep/s ],
	[ 'order of an interaction', formula("'" . join(':', map { "c$_" } 1 .. 9) . "'"), qr/54000.*8 columns/s ],
	[ 'expansion', formula(q{'.*.*.*.*.*.*.*.'}), qr/54000.*max_terms/s ],
	[ 'expansion that cancels out', formula(q{repeat('. - . + ', 30000) || 'c1'}), qr/54000.*many steps/s ],

	[ 'array length', q{SELECT linreg_fit(1, array_fill(1, '{5000000}'))}, qr/54000.*5000000 elements/ ],
	[
		'product of arrays',
		q{SELECT linreg_fit(t.*, 'y ~ a:b:c:d') FROM (SELECT 1 y, v a, v b, v c, v d FROM array_fill(1, '{4000}') v) t},
		qr/54000.*5000 terms/
	],
	[ 'levels', q{SELECT logreg_train(t.*, 'z ~ g') FROM endless t}, qr/54000.*"g".*5000 terms/ ],
	[ 'levels in a linear fit', q{SELECT linreg_fit(t.*, 'z ~ g') FROM endless t}, qr/54000.*"g".*5000 terms/ ],
	[ 'product of levels', q{SELECT linreg_fit(t.*, 'z ~ g:h') FROM endless t}, qr/54000.*5000 terms/ ],
	[ 'levels with a penalty', q{SELECT logreg_train(t.*, 'z ~ g', '{"l2": 1}') FROM endless t}, qr/53400.*"g".*work_mem/ ],
	[
		'levels with a penalty and more memory',
		q{SET pgfit.work_mem = '1GB'; SELECT linreg_fit(t.*, 'z ~ g', '{"l2": 1}') FROM endless t},
		qr/54000.*"g".*2000000 terms.*max_sparse_terms/s
	],
	[ 'product of levels with a penalty', q{SELECT linreg_fit(t.*, 'z ~ g:h', '{"l2": 1}') FROM endless t}, qr/54000.*2000000 terms/ ],
	[ 'levels in a partial', q{SELECT linreg_accumulate(t.*, 'z ~ g', '{"l2": 1}') FROM endless t}, qr/54000.*5000 terms.*Partials/s ],
	[ 'elements of a set', q{SELECT logreg_train(t.*, 'z ~ e') FROM (SELECT z, ARRAY[g, h] e FROM endless) t}, qr/54000.*"e".*5000 terms/ ],
	[
		'elements in one row',
		q{SELECT linreg_fit(t.*, 'y ~ e') FROM (SELECT 1 y, array_fill(text 'a', '{5000000}') e) t},
		qr/54000.*1000000 elements/
	],
	[ 'two classes', q{SELECT logreg_train(g, ARRAY[z]) FROM endless}, qr/22023.*more than two classes/ ],
	[ 'classes', q{SELECT logreg_train(g, ARRAY[z], '{"multinomial": true}') FROM endless}, qr/54000.*5000 terms/ ],

	[ 'max_iter', options(q{'{"max_iter": 10000001}'}), qr/22023.*"max_iter"/ ],
	[ 'folds', options(q{'{"l2": "cv", "folds": 101}'}), qr/22023.*"folds"/ ],
	[ 'penalty', options(q{'{"l2": 1e300}'}), qr/22023.*"l2"/ ],
	[ 'names', options(q{jsonb_build_object('names', names(200000))}), qr/22023.*"names"/ ],
	[ 'numbers that print long', options(q{jsonb_build_object('missing', many('1e131071', 10000))}), qr/22023.*"missing"/ ],
	[ 'fractions that print long', options(q{jsonb_build_object('missing', many('0e-16383', 100000))}), qr/22023.*"missing"/ ],

	[ "a model's effects", edited('', q{'effects', many('[1]', 200000)}), qr/22023.*too many terms/s ],
	[
		"a model's arrays",
		edited('', q{'effects', '[[1, 2, 3]]'::jsonb, 'predictors', many('{"name": "x", "kind": "array", "length": 20000}', 3)}),
		qr/22023.*too many terms/s
	],
	[ "a model's classes", edited(q{'classes', names(20001)}, q{'options', '{"multinomial": true}'::jsonb}), qr/22023.*classes/s ],
	[
		"a model's classes times terms",
		edited(q{'classes', names(20000)}, q{'options', '{"multinomial": true}'::jsonb}),
		qr/22023.*too many terms/s
	],
	[
		"a model's classes times effects without terms",
		edited(
			q{'classes', names(20000), 'terms', names(1), 'coef', many('0', 20000), 'std_err', many('0', 20000)},
			qq{'options', '{"multinomial": true}'::jsonb, 'effects', many('[1]', 20000), 'predictors', '[$one_level]'::jsonb}),
		qr/22023.*too many terms/s
	],
	[
		"a model's loss history",
		q{DO $$ DECLARE m linreg_model := (SELECT by_array FROM models); BEGIN
			m.loss_history := array_fill(NULL::float8, '{134000000}'); PERFORM linreg_plot(m, 'loss'); END $$},
		qr/22023.*loss history/s
	],
	[
		'names of terms',
		q{SELECT linreg_fit(t.*, 'y ~ g:v') FROM (SELECT 1 y, repeat('x', 1000000) g, array_fill(1, '{2000}') v) t},
		qr/54000.*names of the terms/
	],
	[
		'a model as SQL',
		q{SELECT linreg_to_sql(linreg_fit(t.*, 'y ~ g:v', jsonb_build_object('nulls', 'impute', 'missing', repeat('x', 1000000))))
		FROM (SELECT 1 y, text 'a' g, array_fill(1, '{1000}') v) t},
		qr/54000.*as SQL/
	],
	[ 'a JSON array', q{SELECT linreg_predict(by_array, many('1', 1000000)) FROM models}, qr/ERROR:  22.*1000000/ ],

	[ "a partial's array", partial(2**31 - 1), qr/22P03.*out of range/s ],
	[ "a partial's terms", partial(20000), qr/54000.*5000 terms/ ],
	[ "a partial's absent sums", partial(4999), qr/22P03.*ends too soon/s ]);

like(outcome($_->[1]), $_->[2], $_->[0]) for @refusals;

# Capitals make a level's key differ from its spelling, which takes more memory.
for my $id (q{'Customer ' || i}, 'md5(i::text)::uuid', 'i')
{
	is( outcome(
			qq{SELECT cardinality((logreg_train(t.*, 'z ~ factor(id)', '{"l2": 1}')).terms)
			FROM (SELECT true AS z, $id AS id FROM endless LIMIT 1200000) t}),
		1200001,
		"1,200,000 levels of $id fit in the default pgfit.work_mem");
}

# Scaling one input scales the slope in a known way, unless the fit is refused as out of range.
for my $scale (qw(1e300 1e150 1e25 1e-25 1e-150 1e-300))
{
	my $s = "${scale}::float8";
	my $expected = $scale =~ /25/ ? qr/^t$/ : qr/^t$|22003: column .*(magnitude|weight)/s;
	my %ratios = (
		'linear predictor' => "(linreg_fit(y, ARRAY[x * $s])).coef[2] * $s / regr_slope(y, x)",
		'linear label' => "(linreg_fit(y * $s, ARRAY[x])).std_err[2] / $s / (linreg_fit(y, ARRAY[x])).std_err[2]",
		'linear weight' => "(linreg_fit(y, ARRAY[x], '{}', $s)).std_err[2] / (linreg_fit(y, ARRAY[x])).std_err[2]",
		'logistic predictor' => "(logreg_train(z, ARRAY[x * $s])).coef[2] * $s / (logreg_train(z, ARRAY[x])).coef[2]",
		'logistic weight' => "(logreg_train(z, ARRAY[x], '{}', $s)).coef[2] / (logreg_train(z, ARRAY[x])).coef[2]",
		'ridge predictor' => qq{(linreg_fit(y, ARRAY[x * $s], '{"l2": 1}')).coef[2] * $s / (linreg_fit(y, ARRAY[x], '{"l2": 1}')).coef[2]});

	like(outcome("SELECT abs($ratios{$_} - 1) < 1e-8 FROM d"), $expected, "$_ near $scale") for sort keys %ratios;
	is( outcome("SELECT linreg_predict(by_array, ARRAY[$s]) = (by_array).coef[1] + (by_array).coef[2] * $s FROM models"),
		't', "score near $scale");
	like(
		outcome(
			"SELECT abs((linreg_evaluate(jsonb_populate_record(by_array, '{\"coef\": [0, 0]}'), $s, ARRAY[x])).rmse / $s - 1) < 1e-8 FROM models, d"),
		$expected, "evaluation near $scale");
}
like(outcome(q{SELECT linreg_evaluate(by_array, y, ARRAY[1e300]) FROM models, d}),
	qr/22003.*fitted value/, 'evaluation of a fitted value near 1e300');

$node->stop;
done_testing();
