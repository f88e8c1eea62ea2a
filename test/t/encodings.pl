# Plots and partials keep the same characters whatever the database's encoding.
use strict;
use warnings;
use PostgreSQL::Test::Cluster;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init(extra => ['--no-locale']);
$node->start;

for (
	[ 'UTF8', 'c3a9', 0xE9 ],
	[ 'LATIN1', 'e9', 0xE9 ],
	[ 'WIN1252', '80', 0x20AC ],
	[ 'EUC_JP', 'c6fc', 0x65E5 ],
	[ 'SQL_ASCII', 'c3a9', 0xE9 ],
	[ 'SQL_ASCII', 'e9', 0xE9 ])
{
	my ($encoding, $bytes, $code) = @$_;
	my $database = lc "${encoding}_$bytes";

	$node->safe_psql('postgres', "CREATE DATABASE $database ENCODING '$encoding' TEMPLATE template0");
	my $svg = $node->safe_psql($database, <<~"SQL");
		CREATE EXTENSION pgfit;
		SELECT linreg_plot(linreg_fit(i, ARRAY[i], jsonb_build_object('names', ARRAY[name])),
						   'coefficients')
		FROM generate_series(1, 3) i, convert_from('\\x$bytes', '$encoding') name;
		SQL
	like($svg, qr/>&#$code;, per /, "a plot of bytes $bytes in $encoding");

	my $term = $node->safe_psql($database, <<~"SQL");
		SELECT (linreg_merge(partial)).terms[2] = 'g=' || min(name)
		FROM (SELECT linreg_accumulate(t.*, 'y ~ g') AS partial
			  FROM (VALUES (1, 'a'), (2, 'a'), (4, convert_from('\\x$bytes', '$encoding'))) t (y, g)) p,
			 convert_from('\\x$bytes', '$encoding') name;
		SQL
	is($term, 't', "a partial with bytes $bytes in $encoding");
}
done_testing;
