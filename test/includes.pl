#!/usr/bin/perl
# Check the includes in src/.  A folder may include only itself and the folders before it in the
# table in docs/internals.md, and no files may include each other in a circle.  A source file and
# its header count as one.
use strict;
use warnings;

use File::Basename qw(dirname);

sub slurp
{
	open my $file, '<', $_[0] or die "$_[0]: $!";
	local $/;
	return <$file>;
}

my @folders = slurp('docs/internals.md') =~ m{^\| `([\w/]+)/` \|}mg;
my %rank = map { $folders[$_] => $_ } 0 .. $#folders;
my (%includes, @problems);

for my $path (map { s{^src/}{}r } glob 'src/*/*.[ch] src/*/*/*.[ch]')
{
	my ($folder, $unit) = (dirname($path), $path =~ s/\.[ch]$//r);

	die "src/$folder/ is not in docs/internals.md\n" unless exists $rank{$folder};
	for my $header (grep { -e "src/$_.h" } slurp("src/$path") =~ /^#include "(.*)\.h"/mg)
	{
		push @problems, "src/$path includes $header.h, from a later folder"
		  if ($rank{ dirname($header) } // 0) > $rank{$folder};
		$includes{$unit}{$header} = 1 if $header ne $unit;
	}
}

# A depth-first search.  The trail holds the units that led to this one.
my %visited;

sub visit
{
	my ($unit, @trail) = @_;
	my ($start) = grep { $trail[$_] eq $unit } 0 .. $#trail;

	push @problems, 'circle: ' . join ' -> ', @trail[ $start .. $#trail ], $unit if defined $start;
	return if $visited{$unit}++;
	visit($_, @trail, $unit) for sort keys %{ $includes{$unit} };
	return;
}

visit($_) for sort keys %includes;
warn "$_\n" for @problems;
exit(@problems ? 1 : 0);
