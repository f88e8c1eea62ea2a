#!/usr/bin/perl
# The demo and the golf walk-through read a file rightly, or stop with COPY's error.
use strict;
use warnings;
use File::Temp qw(tempdir);
use IPC::Run qw(run);
use Test::More;

sub slurp { local (@ARGV, $/) = @_; return scalar <> }
sub scratch { return tempdir(DIR => $ENV{PGFIT_TMP}) }

# Returns what a command printed, in a database of its own; or undef and its messages.
sub output_of
{
	my ($output, $messages);
	my $succeeded = run([ 'test/with-database', @_ ], \undef, \$output, \$messages);
	return ($succeeded ? $output : undef, $messages);
}

# The predictions, if any, are put after the report.
sub demo
{
	my ($data, $out) = (@_, scratch());
	my ($report, $messages) = output_of('scripts/demo', $data, $out);
	$report =~ s/\Q$out//g if $report;
	$report .= slurp("$out/predictions.csv") if -e "$out/predictions.csv";
	return ($report, $messages);
}

sub golf { return output_of(qw(psql -Xq -f examples/golf.sql -v), "data=$_[0]") }

# Writes files to a new folder with an awkward name, passing the text of each through $change.
sub folder
{
	my ($files, $change) = @_;
	my $folder = tempdir(q{it's "$HOME"; XXXX}, DIR => $ENV{PGFIT_TMP});
	for my $name (keys %$files)
	{
		local $_ = $files->{$name};
		$change->();
		open my $file, '>', "$folder/$name" or die "$name: $!";
		print $file $_;
	}
	return $folder;
}

sub lines
{
	my ($count, $fields) = @_;
	return join '', map { join(',', $fields->($_)) . "\n" } 0 .. $count - 1;
}
sub number { return int rand shift }
sub one_of { return $_[ rand @_ ] }

sub adult
{
	my $age = 18 + number(50);
	return (
		$age, one_of('Private', 'State-gov', '?'), number(1e5), one_of('Masters', 'HS-grad'),
		number(16), one_of('Divorced', 'Married'), one_of('Sales', 'Craft'),
		one_of('Wife', 'Husband'), one_of('White', 'Black'), one_of('Male', 'Female'),
		number(1000), number(100), number(60), one_of('Perú', 'México'),
		($age > 18 + number(90) ? '>50K' : '<=50K') . shift);
}

# The columns of the raw census between id and y, as pairs of a name and a type.
my @raw_columns =
  grep { $_->[0] !~ /^(id|y)$/ }
  map { /^    "?([^"]+?)"? (int|text)\b/ ? [ $1, $2 ] : () } split /\n/,
  slurp('examples/load_census_raw.sql');

sub raw_census
{
	my ($count, @label) = @_;
	my $person = sub {
		(   $_[0],
			(map { $_->[1] eq 'int' ? number(4) : one_of('Masters', 'Perú') } @raw_columns),
			map { one_of('50000+.', '- 50000.') } @label);
	};
	return join(',', 'id', (map { $_->[0] } @raw_columns), @label) . "\n" . lines($count, $person);
}

srand 1;
my $census = sub { ($_[0], 18 + number(50), number(2), number(9)) };
my %inputs = (
	adult => [
		\&demo,
		{
			'adult.data' => lines(200, sub { adult('') }),
			'adult.test' => "|1x3 Cross validator\n" . lines(100, sub { adult('.') })
		}
	],
	census => [
		\&demo,
		{
			X_train => "id,age, Perú, Perú\n" . lines(200, $census),
			Y_train => "id,label\n" . lines(200, sub { ($_[0], number(2)) }),
			X_test => "id,age, Perú, Perú\n" . lines(20, $census)
		}
	],
	'raw census' =>
	  [ \&demo, { 'train.csv' => raw_census(200, 'y'), 'test_no_label.csv' => raw_census(20) } ],
	golf => [
		\&golf,
		{ 'pga.csv' => "distance,accuracy\n" . lines(50, sub { (270 + number(40), 50 + number(20)) }) }
	]);

my %variants = (
	'a bare CR' => sub { s/\n/\r/g },
	'a byte-order mark' => sub { s/\A/\xef\xbb\xbf/ },
	'quoted fields' => sub { s/([^,\n]+)/"$1"/g },
	'blank lines and rows' => sub { s/\n/\n\n,,\n/g },
	'padding' => sub { s/([^,\n]+)/ $1\t /g },
	'no-break spaces' => sub { s/,/\xc2\xa0,\xc2\xa0/g },
	'a no-break space in one cell' => sub { s/(Masters)/$1\xc2\xa0/ },
	'another letter case' => sub { tr/a-zA-Z/A-Za-z/ },
	'whole numbers with a point' => sub { s/^(\d+),/$1.0,/mg },
	'a comma at the end of each line' => sub { s/\n/,\n/g },
	'semicolons' => sub { tr/,/;/ },
	'a title' => sub { s/\A/Survey of 1994\n/ },
	'a footer' => sub { s/\z/Total\n/ });

# The context of an error in COPY names the table and the line.
my $copy_error = qr/ERROR: .*^CONTEXT:  COPY \w+, line \d+/ms;

for my $name (sort keys %inputs)
{
	my ($run, $files) = @{ $inputs{$name} };
	my ($clean, $messages) = $run->(folder($files, sub { }));
	ok($clean, "$name: clean files") or diag $messages;
	is(($run->(folder($files, sub { s/\n/\r\n/g })))[0], $clean, "$name: CRLF");

	for my $variant (sort keys %variants)
	{
		my ($report, $messages) = $run->(folder($files, $variants{$variant}));
		if (defined $report) { is(lc $report, lc $clean, "$name: $variant: the same result"); }
		else { like($messages, $copy_error, "$name: $variant: refused"); }
	}
}

# Each of these would change the result if it were accepted.
for (
	[ golf => 'pga.csv', 'no header', sub { s/.*\n// } ],
	[ golf => 'pga.csv', 'columns in another order', sub { s/(.*),(.*)/$2,$1/g } ],
	[ golf => 'pga.csv', 'a cell that is not a number', sub { s/\n\d+/\nn.a./ } ],
	[ adult => 'adult.test', 'an unknown label', sub { s/>50K/high/ } ],
	[ 'raw census' => 'train.csv', 'an unknown label', sub { s/50000\+/high/ } ],
	[ 'raw census' => 'test_no_label.csv', 'no header', sub { s/.*\n// } ],
	[ census => 'X_train', 'no header', sub { s/.*\n// } ],
	[ census => 'X_train', 'a blank cell', sub { s/^3,\d+,/3, ,/m } ],
	[ census => 'X_train', 'a short row', sub { s/^3,\d+,/3,/m } ],
	[ census => 'X_test', 'columns in another order', sub { s/^(\w+),(\w+),(.*)/$1,$3,$2/mg } ])
{
	my ($name, $file, $fault, $change) = @$_;
	my ($run, %files) = ($inputs{$name}[0], %{ $inputs{$name}[1] });
	$change->() for $files{$file};
	like(($run->(folder(\%files, sub { })))[1], $copy_error, "$file: $fault");
}

like((demo(folder($inputs{adult}[1], sub { $_ = '' })))[1], qr/no complete rows/, 'empty files');
is((golf(scratch()))[0], undef, 'a missing file stops the walk-through');
like((demo(scratch()))[1], qr/is not a folder with/, 'a folder without the files');

# Returns the hold-out accuracies in a report: that of the curves, and that of the straight lines.
sub accuracies { return shift =~ /^Hold-out accuracy: (\S+), against (\S+) with straight lines$/m }

my $out = scratch();
my ($generated) = demo('', $out);
my ($curves, $straight) = accuracies($generated);
like($generated, qr/is generated.*matter most.*s\(age\)/s, 'generated data');
cmp_ok($curves, '>', $straight, 'curves beat straight lines where the rule has curves');
is(scalar(() = slurp("$out/report.html") =~ /<svg/g), 5, 'the page has its plots');
like(slurp("$out/$_"), qr/>s\(capital_gain\)<.*>Odds ratio</s, "$_ has the curves")
  for qw(report.html effects.svg);

SKIP:
{
	skip 'set PGFIT_DATA to the folder of the real data', 7
	  unless $ENV{PGFIT_DATA} && -d $ENV{PGFIT_DATA};

	# The straight lines' accuracies are scikit-learn's.  The curves must beat those of mgcv's bam.
	($curves, $straight) = accuracies((demo("$ENV{PGFIT_DATA}/adult"))[0]);
	is($straight, '0.853142', 'the real Adult files: straight lines');
	cmp_ok($curves, '>', 0.8730, 'the real Adult files: curves');

	my ($report) = demo("$ENV{PGFIT_DATA}/census");
	cmp_ok((accuracies($report))[0], '>', 0.8899, 'the real raw census');
	is(scalar(() = $report =~ /^\d+,[01]$/mg), 27622, 'a prediction for each unlabelled person');

	my $encoded = scratch();
	ok(run([ 'scripts/unpack', "$ENV{PGFIT_DATA}/census", $encoded, qw(X_train Y_train X_test) ]),
		'a folder with only the encoded census');
	($report) = demo($encoded);
	like($report, qr/accuracy: 0\.879285$/m, 'the real encoded census');
	is(scalar(() = $report =~ /^\d+,[01]$/mg), 27622, 'a prediction for each row of X_test');
}

done_testing;
