# No mutant of a valid input crashes the server, trips a sanitiser, hangs or gives an internal error.
#
# FUZZ_SEED   another sequence of mutants (1)
# FUZZ_SCALE  how many times as many (1)
# FUZZ_ONLY   a pattern for the names of the targets to run (all)
use strict;
use warnings;
use lib 'fuzz';
use Mutate;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init(extra => [ '--encoding=UTF8', '--no-locale' ]);
$node->append_conf(
	'postgresql.conf', q{
	log_statement = none
	log_line_prefix = '%e '
	client_min_messages = error
	restart_after_crash = on
	statement_timeout = 60s
	jit = off});
{
	local $ENV{LD_PRELOAD} = $ENV{FUZZ_PRELOAD};
	local $ENV{ASAN_OPTIONS} = 'detect_leaks=0:quarantine_size_mb=8:malloc_context_size=0';
	local $ENV{UBSAN_OPTIONS} = 'print_stacktrace=1';
	$node->start;
}

sub rows { return split /\n/, $node->safe_psql('postgres', $_[0]); }
sub literal { return "'" . $_[0] =~ s/'/''/gr . "'"; }
sub bytes { return "'\\x" . unpack('H*', $_[0]) . "'::bytea"; }

rows("CREATE EXTENSION pgfit; UPDATE pg_proc SET probin = '$ENV{FUZZ_LIBRARY}' WHERE probin ~ 'pgfit'");
rows(slurp_file('fuzz/seeds.sql'));

# "mutant" returns an SQL value, and the queries to try it in.
sub fuzz
{
	my ($name, $count, $mutant) = @_;
	my $log_start = -s $node->logfile;

	return if $ENV{FUZZ_ONLY} && $name !~ $ENV{FUZZ_ONLY};
	srand($ENV{FUZZ_SEED} // 1);
	my @statements = map {
		my ($value, @queries) = $mutant->();
		"SELECT attempt($value, ARRAY[" . join(', ', map { literal($_) } @queries) . "]);\n"
	} 1 .. $count * ($ENV{FUZZ_SCALE} // 1);

	# A loop that ignores statement_timeout meets this one.
	my ($status, $output, $errors) = $node->psql(
		'postgres', join('', @statements),
		on_error_stop => 0,
		timeout => 120 + @statements / 10,
		extra_params => [ '-v', 'VERBOSITY=sqlstate' ]);

	# A mutant that is no value of its type, such as a ragged array, fails before it gets to us.
	my @faults = grep { !/ERROR:  22/ } split /\n/, $errors;
	my $accepted = () = $output =~ /^t$/mg;

	if (!ok($status == 0 && !@faults, "$name: only errors meant for users"))
	{
		my ($line) = ($faults[0] // '') =~ /<stdin>:(\d+)/;

		diag(@faults[ 0 .. 0 ], "\n", $line ? $statements[ $line - 1 ] : '',
			grep { /^(?!22)\w{5} (ERROR|PANIC)|signal|ERROR: Addr|runtime error|^ +#\d / } split /^/, slurp_file($node->logfile, $log_start));
		$node->poll_query_until('postgres', 'SELECT true');
	}
	cmp_ok($accepted, '>', @statements / 10, "$name: $accepted of " . @statements . ' accepted');
	cmp_ok($accepted, '<', scalar @statements, "$name: some refused");
}

my @formulas = rows('SELECT formula FROM fits');
my @options = (rows('SELECT options FROM fits'), '{"multinomial": true}', '{"firth": true, "positive": true}');
my @families = map { [ split /\|/ ] } rows('SELECT label, choice FROM families');
my @columns = qw(a b flag g h v empty day at span w k host tags words price clock);
my @words = (
	(map { ("+ $_", ": $_", "* $_", "- $_", "$_ +", "$_ :", $_, "+ factor($_)", "+ s($_)", "| $_") } @columns),
	(map { ("+ abs($_)", "* abs($_)", "+ ns($_, 2)", "- $_", "/ $_") } qw(a b flag y)),
	split(' ', '^ / , | = == > 2 0.5 1e300 Inf log( I( cut( c( poly( ns( s( cbind( knots df'),
	split(' ', '+ - : * ( ) ~ . " "" 0 1 -1 offset( factor( A'), "\xc3\xa9" x 40);
my @objects = rows('SELECT to_jsonb(d) FROM d LIMIT 6');

fuzz formulas => 1000, sub {
	literal(mutate_text('w ~ ' . pick(@formulas), @words)) . '::text',
	  pick('linreg_summary(linreg_fit(d.*, $1)) FROM d',
		'linreg_predict(m, d.*) FROM (SELECT linreg_fit(d.*, $1) AS m FROM d) s, d',
		q{logreg_train(d.*, $1, '{"multinomial": true, "l2": 1, "max_iter": 1}') FROM d});
};

fuzz labels => 400, sub {
	my ($label, $choice) = @{ pick(@families) };

	literal(mutate_text("$label ~ a + g", @words)) . '::text',
	  "glm_summary(m), glm_evaluate(m, d.*) FROM (SELECT glm_fit(d.*, \$1, '$choice') AS m FROM d) s, d GROUP BY m",
	  'logreg_summary(m), logreg_evaluate(m, d.*) FROM (SELECT logreg_train(d.*, $1) AS m FROM d) s, d GROUP BY m';
};

# Arithmetic with up to so many levels of operations.
sub arithmetic
{
	my ($depth) = @_;

	return pick(qw(a a b y flag 0 2 0.5 1e-55 1e55)) if $depth == 0;
	my ($left, $right) = map { arithmetic(int rand $depth) } 1, 2;

	return pick("$left " . pick(qw(+ - * / ^)) . " $right", "($left " . pick(qw(< >= ==)) . " $right)",
		"-$left", pick(qw(log log1p log2 log10 sqrt exp abs)) . "($left)");
}

sub term
{
	my ($x, $other) = map { pick(@columns, ('I(' . arithmetic(1 + int rand 3) . ')') x @columns) } 1, 2;
	my $count = pick(1, 2, 3, 10);
	my $numbers = 'c(' . join(', ', grep { rand() < 0.5 } qw(-1e300 -1 0 1e-300 1 2.5 16 1e300)) . ')';

	return pick($x, "factor($x)", "poly($x, $count)", "ns($x, $count)", "ns($x, knots = $numbers)",
		"cut($x, $numbers)", "offset($x)", "s($x)", "s($x, $other)", "(1 | $x)");
}

# Mutants seldom get past the parser with a new expression, so these formulas follow its grammar.
fuzz functions => 600, sub {
	my $counts = 'cbind(abs(' . arithmetic(2) . '), w)';
	my ($fit, $prefix, $label, $choice) = @{
		pick([ 'linreg_fit', 'linreg', pick('w', 'log(w)'), '{}' ],
			[ 'logreg_train', 'logreg', pick('z', $counts), '{}' ],
			[ 'glm_fit', 'glm', @{ pick(@families) } ])
	};
	my $options = "'$choice'::jsonb || " . pick(q{'{}'}, q{'{"nulls": "impute"}'});
	my $rows = pick('true', 'true', 'a < 1', 'b IS NULL');

	literal("$label ~ " . term() . pick('', map { $_ . term() } qw(+ + * /))) . '::text',
	  "${prefix}_summary(m), ${prefix}_to_sql(m), ${prefix}_plot(m, 'effects'), ${prefix}_explain(m, d.*)"
	  . " FROM (SELECT $fit(d.*, \$1, $options) AS m FROM d WHERE $rows) s, d LIMIT 3";
};

fuzz contrasts => 200, sub {
	literal(mutate_json('{"a": 1, "g=red": -1, "g=blue": 0.5}', '{"(Intercept)": 1e300, "g=green": 2}')) . '::jsonb',
	  q{linreg_contrast(linreg_fit(d.*, 'y ~ a * g'), $1) FROM d},
	  q{linreg_contrast(linreg_fit(d.*, 'y ~ a | g'), $1) FROM d};
};

fuzz options => 500, sub {
	literal(mutate_json(pick(@options), pick(@options))) . '::jsonb',
	  q{linreg_summary(linreg_fit(d.*, 'y ~ b + g', $1)) FROM d},
	  q{logreg_summary(logreg_train(d.*, 'z ~ b + g', $1)) FROM d},
	  q{logreg_summary(logreg_train(d.*, 'z ~ s(day) + s(g)', $1)) FROM d},
	  pick('logreg_train(k, v, $1, w) FROM d', q{logreg_train_sharded('d', 'z ~ g', $1)});
};

fuzz 'glm options' => 500, sub {
	my ($label, $choice) = @{ pick(@families) };

	# Most mutants of a family's options lose the family, so they are laid over the original.
	join(' || ', map { literal($_) . '::jsonb' }
		  $choice, pick('{}', pick(@options)), mutate_json(pick($choice, pick(@options)), pick(@families)->[1])),
	  "glm_summary(glm_fit(d.*, '$label ~ b + g', \$1)) FROM d",
	  pick("glm_fit(d.*, '$label ~ s(day)', \$1) FROM d", 'glm_fit(w, v, $1, w) FROM d',
		"glm_fit_sharded('d', '$label ~ g', \$1)");
};

my %evaluation_plots =
  (linreg => [qw(fit residuals)], logreg => [qw(roc calibration lift)], glm => [qw(calibration lift)]);
my %evaluation_tables = (linreg => [], logreg => [qw(curve metrics)], glm => ['deciles']);

for my $prefix (qw(linreg logreg glm))
{
	my @models = rows("SELECT to_jsonb(m) FROM $prefix ORDER BY 1");
	my @evaluations = rows("SELECT to_jsonb(e) FROM ${prefix}_evaluations ORDER BY 1");
	my $label = { linreg => 'y', logreg => 'z', glm => 'w' }->{$prefix};

	fuzz "$prefix models" => 1200, sub {
		my $model = pick(@models);
		my $x = $model =~ /"formula"/ ? pick('d.*', 'to_jsonb(d)') : pick('v', 'to_jsonb(v)');
		my $value = "jsonb_populate_record(NULL::${prefix}_model, %s)";
		my ($design) = $model =~ /"design": (\{(?:[^{}]++|(?1))*\})/;

		sprintf($value,
			rand() < 0.4
			? literal(mutate_json($model, pick(@models)))
			: literal($model) . '::jsonb || ' . literal('{"design": '
				  . (rand() < 0.3 ? mutate_json($design, '{}') : mutate_member($design)) . '}')),
		  (map { "${prefix}_$_" } 'coefficients($1)', 'statistics($1)', 'summary($1)', 'to_sql($1)',
			'effects($1)', 'importance($1)', q{set($1, '{"unseen": "average", "nulls": "impute"}')},
			'anova($1)', 'vcov($1)', 'vif($1)',
			'contrast($1, jsonb_build_object(($1).terms[2], 1, ($1).terms[3], -1))',
			(map { "compare($_) FROM $prefix LIMIT 3" } '$1, m', 'm, $1'),
			(map { "plot(\$1, '$_')" } qw(loss coefficients cv effects importance)),
			(map { "$_(\$1, $x) FROM d LIMIT 6" } qw(predict interval explain)),
			"margins(\$1, $x) FROM d",
			'influence($1, ' . ($x =~ /d/ ? $x : "$label, v") . ') FROM d LIMIT 6',
			'evaluate($1, ' . ($x =~ /d/ ? $x : "$label, $x") . ') FROM d'),
		  $prefix ne 'logreg' ? () : 'logreg_to_sql($1, ($1).classes[1])',
		  $prefix ne 'logreg' ? () : map { "logreg_$_ FROM d LIMIT 6" } "classify(\$1, $x)",
		  "predict(\$1, $x, (\$1).classes[1])", "explain(\$1, $x, (\$1).classes[1])";
	};

	fuzz "$prefix evaluations" => 300, sub {
		my $evaluation = literal(mutate_json(pick(@evaluations), pick(@evaluations)));

		"jsonb_populate_record(NULL::${prefix}_evaluation, $evaluation)",
		  (map { "${prefix}_plot(\$1, '$_')" } @{ $evaluation_plots{$prefix} }),
		  map { "${prefix}_$_(\$1)" } @{ $evaluation_tables{$prefix} };
	};
}

my @terms = ('(Intercept)', 'a', 'log(w)', 'I(a^2 / w)', 'v[2]', 'a:g=red', 'factor(g)=red:b', '"a":"g"="12:30"',
	'offset(log(w))', 'cut(a, c(-Inf, 2, Inf))=(2,Inf]', 'I(a > 1)');

fuzz 'imported terms' => 800, sub {
	literal(mutate_text(pick(@terms), @words, qw([ ] [1] =red :a))) . '::text',
	  map { "$_ FROM d, linreg_from_coefficients(jsonb_build_object(\$1, 1, 'g=red', 2, 'g=blue', 0)) m LIMIT 3" }
	  'linreg_summary(m), linreg_to_sql(m), linreg_effects(m)', 'linreg_explain(m, d.*)';
};

my @later_options = ('{"unseen": "average", "nulls": "impute"}', '{"threshold": 0.3, "weights": "w"}', '{"weights": null}',
	'{"label": "z", "classes": [false, true], "missing": ["?"]}', '{"family": "tweedie", "power": 1.2}');

fuzz 'options after a fit' => 500, sub {
	literal(mutate_json(pick(@later_options), pick(@later_options))) . '::jsonb',
	  'linreg_set(m, $1) FROM linreg', 'linreg_from_coefficients($1)',
	  q{logreg_evaluate(logreg_from_coefficients('{"a": 1}', '{"label": "z"}'), d.*, $1) FROM d},
	  map { qq{${_}_summary(${_}_from_coefficients('{"a": 1}', \$1))} } qw(logreg glm);
};

fuzz 'jsonb rows' => 600, sub {
	my $array_form = rand() < 0.2;

	literal(mutate_json($array_form ? '[1, 2]' : pick(@objects), '{"A": 1, "G": 1}')) . '::jsonb',
	  map { "$_ WHERE (m).design ? 'formula' <> " . ($array_form ? 'true' : 'false') }
	  'linreg_predict(m, $1) FROM linreg', 'logreg_classify(m, $1::text) FROM logreg';
};

my @partials = map { pack 'H*', $_ } rows(q{SELECT encode(p, 'hex') FROM partials ORDER BY 1});

fuzz partials => 2000, sub {
	my $partial = pick(@partials);

	bytes(mutate_message($partial)), 'linreg_summary(linreg_merge($1))',
	  'linreg_merge(p) FROM unnest(ARRAY[$1, ' . bytes($partial) . ', $1]) p';
};

sub levels { return pack('N', scalar @_) . join '', map { pack 'd> N/a q> d> N', 0, $_, 1, 1, 0 } @_; }

# The kinds of pass that a shard makes, numbered as in PassKind.
my ($RESPONSES, $MOMENTS, $DESIGN, $LOSS, $STEP, $FIRTH, $NULL, $SHAPE, $RESIDUALS, $MEAT, $MEAT_HC3) = 0 .. 10;

# Some families, numbered as in their table.
my ($LOGISTIC, $MULTINOMIAL, $POISSON, $NEGATIVE_BINOMIAL, $TWEEDIE, $PROBIT) = (1, 2, 3, 5, 8, 10);

# For one pass over "label ~ v + g", which has five terms.
sub pass_request
{
	my ($family, $kind, $nclasses, @classes) = @_;
	my $scores = $kind >= $LOSS && $nclasses > 2 ? $nclasses - 1 : 1;
	my $fast = $kind == $NULL || $kind == $RESIDUALS;
	my $hessian = $kind >= $LOSS && $kind <= $FIRTH ? 1 : 0;
	my $numbers = 5 * $scores * (($kind >= $LOSS) + ($kind == $STEP));

	$numbers += 25 if $kind == $FIRTH || $kind == $MEAT_HC3;
	return seal(
			pack('a6 N5', 'pgfitQ', 2, 1, $family, 65536, 5000) . pack('N', 2)
		  . levels(qw(red green blue)) . (@classes ? levels(@classes) : '')
		  . pack('N14 d>', $kind, 5, $nclasses, $scores, $hessian, 0, ($fast ? 0 : 1) x 2, 1, 1, 1, 0, 0, 1, 1.5)
		  . pack('d>*', (0) x 5, (0.5) x $numbers));
}

my @requests = (
	([ q{'y ~ v + g', '{}'}, seal(pack 'a6 N5', 'pgfitQ', 2, 0, 0, 65536, 5000) ]) x 2,
	(map { [ q{'z ~ v + g', '{}'}, pass_request($LOGISTIC, $_, 2, qw(false true)) ] } $RESPONSES .. $MEAT_HC3),
	(map { [ q{'cbind(w, z) ~ v + g', '{}'}, pass_request($LOGISTIC, $_, 2) ] } $RESPONSES .. $NULL),
	(map { [ q{'w ~ v + g', '{"family": "negative_binomial"}'}, pass_request($NEGATIVE_BINOMIAL, $_, 0) ] }
		  $RESPONSES .. $MEAT_HC3),
	(map {
		[ q{'w ~ v + g', '{"family": "poisson"}'}, pass_request($POISSON, $_, 0) ],
		[ q{'w ~ v + g', '{"family": "tweedie"}'}, pass_request($TWEEDIE, $_, 0) ],
		[ q{'cbind(w, z) ~ v + g', '{"family": "binomial", "link": "probit"}'}, pass_request($PROBIT, $_, 0) ]
	} $RESPONSES, $LOSS, $STEP),
	(map { [ q{'k ~ v + g', '{"multinomial": true}'}, pass_request($MULTINOMIAL, $_, 3, qw(k0 k1 k4)) ] }
		  $MOMENTS .. $STEP));

fuzz 'shard requests' => 1500, sub {
	my ($arguments, $request) = @{ pick(@requests) };

	bytes(mutate_message($request)), "pgfit_answer(d.*, $arguments, \$1) FROM d";
};

fuzz pgfit_row => 200, sub {
	my $names = literal(pick(mutate_json('[["y", "numeric(9, 2)"], ["a", "date", "UTC"], ""]', '[]'),
			'["y", ["a", "text"], ""]', '["y", "a", ""]'));
	my $column = pick(@columns, 'NULL', "'a'", 'd', 'ROW(a)', 'NULL::record');
	my $part = pick((q{pgfit_row('["g"]', g)}) x 6, 'ROW()', "ROW('a', ROW(a))", 'd', 'NULL::record',
		'CASE WHEN flag THEN ROW(a) ELSE ROW(g, v) END');

	0, "linreg_fit(pgfit_row($names, y, $column, $part), 'y') FROM d",
	  "pgfit_row($names, y, $column, $part) FROM d";
};

# From here on a mock plays the shard.  Each mutant replaces one reply in a fit that is otherwise true.
rows(slurp_file('fuzz/mock_shard.sql'));
my @replies = map { [ split /\|/ ] } rows(q{SELECT fit, round, encode(reply, 'hex') FROM replies ORDER BY 1, 2});

fuzz 'shard replies' => 1000, sub {
	my ($fit, $round, $reply) = @{ pick(@replies) };

	bytes(mutate_message(pack 'H*', $reply)), "fit_with_reply($fit, $round, \$1)";
};

$node->stop;
done_testing();
