#!/usr/bin/perl
# The demo and the golf walk-through read ordinary files as they read clean ones.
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
	golf => [
		\&golf,
		{ 'pga.csv' => "distance,accuracy\n" . lines(50, sub { (270 + number(40), 50 + number(20)) }) }
	]);

my %harmless = (
	'CRLF' => sub { s/\n/\r\n/g },
	'a bare CR' => sub { s/\n/\r/g },
	'a byte-order mark' => sub { s/\A/\xef\xbb\xbf/ },
	'quoted fields' => sub { s/([^,\n]+)/"$1"/g },
	'blank lines and rows' => sub { s/\n/\n\n,,\n/g },
	'padding' => sub { s/([^,\n]+)/ $1\t /g },
	'no-break spaces' => sub { s/,/\xc2\xa0,\xc2\xa0/g },
	'another letter case' => sub { tr/a-zA-Z/A-Za-z/ });
my %refused = (
	'semicolons' => sub { tr/,/;/ },
	'a title' => sub { s/\A/Survey of 1994\n/ },
	'a footer' => sub { s/\z/Total\n/ });

for my $name (sort keys %inputs)
{
	my ($run, $files) = @{ $inputs{$name} };
	my ($clean, $messages) = $run->(folder($files, sub { }));
	ok($clean, "$name: clean files") or diag $messages;

	for my $variant (sort keys %harmless)
	{
		my ($report, $messages) = $run->(folder($files, $harmless{$variant}));
		is(lc($report // $messages), lc $clean, "$name: $variant");
	}
	for my $variant (sort keys %refused)
	{
		my (undef, $messages) = $run->(folder($files, $refused{$variant}));
		like($messages, qr/line \d+ .*commas.*title or footer/s, "$name: $variant");
	}
}

my ($blank) = demo(folder($inputs{census}[1], sub { s/^3,\d+,/3, ,/m }));
like($blank, qr/^2,[01]\n3,\n4,[01]$/m, 'a blank cell leaves its row without a prediction');

my ($adult) = demo(folder($inputs{adult}[1], sub { }));
is((demo(folder($inputs{adult}[1], sub { s/^(\d+)(.*)/$1.0$2,/mg })))[0],
	$adult, 'whole numbers with a point, and a comma at the end of each line');
like((golf(folder($inputs{golf}[1], sub { s/\n\d+/\nn.a./ })))[1],
	qr/row 1 of the data: .*"n\.a\."/, 'a cell that is not a number');
like((golf(folder($inputs{golf}[1], sub { s/\n(\d+)/\n"$1\n"/ })))[1],
	qr/line 2 has a quote that is not closed/, 'a line break in a field');

like((demo(scratch()))[1], qr/is not a folder with/, 'a folder without the files');

my $out = scratch();
like((demo('', $out))[0], qr/is generated.*Hold-out accuracy: 0\.\d+/s, 'generated data');
is(scalar(() = slurp("$out/report.html") =~ /<svg/g), 5, 'the page has its plots');

SKIP:
{
	skip 'set PGFIT_DATA to the folder of the real data', 3
	  unless $ENV{PGFIT_DATA} && -d $ENV{PGFIT_DATA};

	# The accuracies are scikit-learn's.
	like((demo("$ENV{PGFIT_DATA}/adult"))[0], qr/accuracy: 0\.853142$/m, 'the real Adult files');
	my ($report) = demo("$ENV{PGFIT_DATA}/census");
	like($report, qr/accuracy: 0\.879285$/m, 'the real census files');
	is(scalar(() = $report =~ /^\d+,[01]$/mg), 27622, 'a prediction for each row of X_test');
}

done_testing;
