# A session that has decoded a stored model notices when another model gets the same TOAST pointer.
#
# That takes a wraparound of the OID counter, so the counter is set back to before the models' ids.
use strict;
use warnings;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('toast_ids');
$node->init;
$node->append_conf('postgresql.conf', 'autovacuum = off');
$node->start;

# Each case has a table of its own, which starts with a model that scores 1.
my $other_session = "SELECT FROM dblink(\$c\$${\ $node->connstr('postgres')}\$c\$, %s) t (result text);";
my @cases = (
	[ vacuumed => q{SELECT score('vacuumed'); DELETE FROM vacuumed; VACUUM vacuumed; SELECT replace_model('vacuumed');
		SELECT score('vacuumed');} ],
	[ truncated => q{SELECT score('truncated'); TRUNCATE truncated; SELECT replace_model('truncated');
		SELECT score('truncated');} ],
	[ by_another => q{BEGIN; SELECT score('by_another');}
		  . join('', map { sprintf $other_session, "\$q\$$_\$q\$" }
			  'DELETE FROM by_another', 'VACUUM by_another', "SELECT replace_model('by_another')")
		  . q{SELECT score('by_another'); COMMIT;} ],

	# One call site sees both models, and one transaction has written both.
	[ rewritten => q{
		CREATE FUNCTION both_scores() RETURNS SETOF float8 LANGUAGE plpgsql AS $$
		DECLARE
			r record;
			score float8;
		BEGIN
			CLUSTER rewritten USING rewritten_pkey;
			FOR round IN 1..2 LOOP
				SELECT * INTO r FROM rewritten;
				score := linreg_predict(r.m, '{1}'::float8[]);
				RETURN NEXT score;
				EXIT WHEN round = 2;
				TRUNCATE rewritten;
				PERFORM replace_model('rewritten');
			END LOOP;
		END $$;
		SELECT both_scores();} ]);

$node->safe_psql(
	'postgres', q{
	CREATE EXTENSION pgfit;
	CREATE EXTENSION dblink;
	CREATE TABLE base AS SELECT linreg_fit(sin(i), ARRAY[i]) AS m FROM generate_series(1, 9) i;
	CREATE FUNCTION model(score int) RETURNS linreg_model LANGUAGE sql AS $$
		SELECT jsonb_populate_record(m, jsonb_build_object('coef', ARRAY[0, score], 'loss_history', array_fill(0, '{1000}')))
		FROM base $$;
	CREATE FUNCTION score(t regclass, OUT score float8) LANGUAGE plpgsql AS $$
	BEGIN
		EXECUTE format('SELECT linreg_predict(m, ARRAY[1]) FROM %s', t) INTO score;
	END $$;
	CREATE FUNCTION value_id(t regclass, OUT id bigint) LANGUAGE plpgsql AS $$
	BEGIN
		EXECUTE format('SELECT chunk_id FROM %s', (SELECT reltoastrelid::regclass FROM pg_class WHERE oid = t)) INTO id;
	END $$;
	CREATE TABLE ids (t regclass, id bigint);

	-- Use up OIDs until the table's old one is next, and store a model that scores 2.
	CREATE FUNCTION replace_model(target regclass) RETURNS void LANGUAGE plpgsql AS $$
	DECLARE
		wanted bigint := (SELECT id FROM ids WHERE t = target);
	BEGIN
		WHILE lo_create(0)::bigint < wanted - 1 LOOP END LOOP;
		EXECUTE format('INSERT INTO %s VALUES (1, model(2))', target);
		ASSERT value_id(target) = wanted, 'the id was not reused';
	END $$});

for my $table (map { $_->[0] } @cases)
{
	$node->safe_psql(
		'postgres', qq{
		CREATE TABLE $table (id int PRIMARY KEY, m linreg_model);
		ALTER TABLE $table ALTER m SET STORAGE external;
		SELECT lo_unlink(lo_create(0)) FROM generate_series(1, 100);
		INSERT INTO $table VALUES (1, model(1));
		INSERT INTO ids VALUES ('$table', value_id('$table'))});
}
my $earlier = $node->safe_psql('postgres', 'SELECT min(id) - 50 FROM ids');
$node->stop;
system_or_bail('pg_resetwal', '--next-oid', $earlier, $node->data_dir);
$node->start;

for my $case (@cases)
{
	my ($table, $statements) = @$case;

	is(join(' ', split ' ', $node->safe_psql('postgres', $statements)), '1 2', "$table: the new model scores");
}

done_testing;
