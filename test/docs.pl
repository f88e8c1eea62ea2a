#!/usr/bin/perl
# Run the ```sql blocks of a Markdown page, in order, in one session and a database of its own.
#
# A block is left out if the line above it is <!-- not run -->.  A plain block that directly follows
# one shows its output, and each of its lines must be printed.  "..." in a line stands for anything.
use strict;
use warnings;
use IPC::Run qw(run);
use Test::More;

my $page = shift;
my $markdown = do { local (@ARGV, $/) = $page; <> };

# Everything else is blanked, so that psql's line numbers are those of the page.
my $script = '';
my @shown;
while ($markdown =~ /\G(.*?)^ *```sql\n(.*?)^ *```$/gms)
{
	my ($before, $block) = ($1, $2);
	my $is_run = $before !~ /<!-- not run -->\s*\z/;
	$block =~ tr/\n//cd unless $is_run;
	push @shown, split /\n/, $1
	  if $is_run && substr($markdown, pos $markdown) =~ /\A\n\n```\n(.*?)^```$/ms;
	$script .= "\n" x (($before =~ tr/\n//) + 1) . $block;
}
plan skip_all => 'no SQL to run' unless $script =~ /\S/;

my @psql = qw(psql -Xq -v ON_ERROR_STOP=1);
push @psql, -c => 'DROP EXTENSION pgfit' if $script =~ /CREATE EXTENSION pgfit/i;

# Files that the examples write land in the scratch folder.
my $output;
ok( run([ 'test/with-database', 'env', -C => $ENV{PGFIT_TMP}, @psql, -f => '-' ],
		\$script, '>&', \$output),
	"the examples of $page run") or diag $output;

# Spacing is ignored, and so are the rules under headings, whose length follows from it.
my $printed = $output =~ s/[ \t]+//gr =~ s/^psql:<stdin>:\d+://gmr;
my @missing = grep {
	my $pattern = join '.*', map { quotemeta } split /\.\.\./, s/[ \t]+//gr, -1;
	/\w/ && $printed !~ /^$pattern$/m
} @shown;
ok(!@missing, "$page shows their output") or diag join "\n", 'Not printed:', @missing;
done_testing;
