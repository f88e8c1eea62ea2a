#!/usr/bin/perl
# Run the ```sql blocks of a Markdown page, in order, in one session and a database of its own.
#
# A block is left out if the line above it is <!-- not run -->.
use strict;
use warnings;
use IPC::Run qw(run);
use Test::More;

my $page = shift;
my $markdown = do { local (@ARGV, $/) = $page; <> };

# Everything else is blanked, so that psql's line numbers are those of the page.
my $script = '';
while ($markdown =~ /\G(.*?)^ *```sql\n(.*?)^ *```$/gms)
{
	my ($before, $block) = ($1, $2);
	$block =~ tr/\n//cd if $before =~ /<!-- not run -->\s*\z/;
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
done_testing;
