# Small random changes to text, JSON and binary messages.  srand() decides them all.
package Mutate;

use strict;
use warnings;
use Exporter 'import';
use JSON::PP;

our @EXPORT = qw(pick mutate_text mutate_json mutate_member mutate_message seal);

sub pick { return $_[ rand @_ ]; }

# Replace, drop or insert a few tokens, or whole terms.
sub mutate_text
{
	my ($text, @words) = @_;
	my @tokens = rand() < 0.5 ? $text =~ /[\w.]+|[<>=!]=|\S/g : $text =~ /^\w+ ~ \S+|\S.*?(?= [+-] |$)/g;

	splice @tokens, rand(@tokens + 1), rand 1.3, pick(@words, '') for 0 .. rand 1.3;
	return join pick(' ', ' ', ''), @tokens;
}

# JSON::PP would round numbers, so they travel as strings that start with "#".
my $json = JSON::PP->new->canonical->allow_nonref;
my @numbers = map { "#$_" }
  qw(0 1 -1 2 -2 3 7 0.5 1e-9 101 20001 2147483647 -2147483648 9223372036854775807 1e99 1e300 -1e300
  1.7e308 -1.7e308 1e-300 5e-324 1e400);
my @strings = (
	'', ' ', 'x' x 300, "\xc3\xa9<&'\"\\%s", '1 day', '(other)', '-$1,234.50', '24:00', '[1,2]', '{2:1e-9}/2',
	'2024-02-30', '9999-12-31T23:59:59.9999999Z',
	qw(NaN Infinity -Infinity 1 true a g v red RED number boolean date timestamp timestamptz interval
	  text enum array other money time vector sparsevec converged separated one_class no_rows diverged underdetermined cv gd
	  adagrad hc3 none impute average error auto poly ns factor negate log sqrt exp ^ / ==));

# References to a value and to all that it holds.
sub places
{
	my ($place) = @_;
	my $value = $$place;

	return $place, map { places(\$value->{$_}) } sort keys %$value if ref $value eq 'HASH';
	return $place, map { places(\$_) } @$value if ref $value eq 'ARRAY';
	return $place;
}

sub decode
{
	return $json->decode($_[0] =~ s/("(?:[^"\\]|\\.)*")|(-?\d[\d.eE+-]*)/$1 \/\/ "\"#$2\""/ger);
}

sub encode { return $json->encode($_[0]) =~ s/"#([^"]+)"/$1/gr; }

sub changed
{
	my ($value, $donor) = @_;

	return pick(undef, [], {}, [$value], pick(@numbers), pick(@strings)) if rand() < 0.1;
	if (ref $value eq 'HASH')
	{
		my $key = pick(sort(keys %$value), ref $donor eq 'HASH' ? sort keys %$donor : ()) // 'a';

		if (ref $donor eq 'HASH' && exists $donor->{$key}) { $value->{$key} = $donor->{$key} }
		else { delete $value->{$key} }
		return $value;
	}
	if (ref $value eq 'ARRAY')
	{
		splice @$value, rand @$value, rand 2, rand() < 0.6 ? pick(@$value) : ();
		return pick($value, $value, $value, []);
	}
	return $value ? \0 : \1 if ref $value;
	return ($value // '#') =~ /^#/ ? pick(@numbers) : pick(@strings);
}

# Change a few members, perhaps to those of another document.
sub mutate_json
{
	my ($value, $donor) = map { decode($_) } @_;

	for (0 .. rand 2)
	{
		# Choosing a member first keeps long arrays from getting all the changes.
		my $member = ref $value eq 'HASH' && rand() < 0.8 ? pick(sort keys %$value) : undef;
		my $place = defined $member ? pick(places(\$value->{$member})) : \$value;

		$$place = $json->decode($json->encode(changed($$place, $place == \$value ? $donor : undef)));
	}
	return encode($value);
}

# Change one member at any depth.  Each name is as likely as any other, however few have it.
sub mutate_member
{
	my $value = decode($_[0]);
	my %holders;

	for my $object (grep { ref eq 'HASH' } map { $$_ } places(\$value))
	{
		push @{ $holders{$_} }, $object for keys %$object;
	}
	my $key = pick(sort keys %holders);
	my $holder = pick(@{ $holders{$key} });
	my $place = pick(\$holder->{$key}, pick(places(\$holder->{$key})));

	# Sometimes another object gets the member, as a category might get a curve's knots.
	if (rand() < 0.2) { pick(@{ $holders{ pick(sort keys %holders) } })->{$key} = decode(encode($holder->{$key})) }
	else { $$place = changed($$place) }
	return encode($value);
}

my @crc_table = map {
	my $crc = $_;
	$crc = $crc >> 1 ^ ($crc & 1 ? 0x82F63B78 : 0) for 1 .. 8;
	$crc
} 0 .. 255;

# Append the CRC-32C.
sub seal
{
	my ($bytes) = @_;
	my $crc = 0xFFFFFFFF;

	$crc = $crc >> 8 ^ $crc_table[ ($crc ^ $_) & 255 ] for unpack 'C*', $bytes;
	return $bytes . pack 'N', $crc ^ 0xFFFFFFFF;
}

my @fields = (
	(map { pack 'N', $_ } 0 .. 3, 8, 300, 20000, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF),
	(map { pack 'd>', $_ } 0, 1, -1, 1e-300, 1e199, -1e199, 1.7e308, 'NaN'),
	pack('q>', ~0 >> 1));

# Change a sealed message.  Its structure is near the start, and only sums follow.
sub mutate_message
{
	my $bytes = substr $_[0], 0, -4;

	for (0 .. rand 1.5)
	{
		my $at = int(length($bytes) * rand()**pick(1, 2));
		my $field = pick(pick(@fields), chr rand 256, chr(ord(substr $bytes, $at) ^ 1 << rand 3));

		substr($bytes, $at, rand() < 0.9 ? length $field : rand 16) = $field;
	}
	return seal($bytes);
}

1;
