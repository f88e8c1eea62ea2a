#!/bin/bash
# The scripts that set things up spare the system's server and the user's data.
set -euo pipefail

folder=$(mktemp -d -p "$PGFIT_TMP")
chmod a+x "$folder"

# Usage: is NAME GOT EXPECTED
is() {
	if [[ $2 != "$3" ]]; then
		echo "got \"$2\", expected \"$3\"" >&2
		printf 'not '
	fi
	echo "ok - $1"
}

kept() {
	PGFIT_KEEP=$folder/kept scripts/with-server "$@"
}

# A cluster is kept at 0.1.0, with the line y = 2x as a stored model.
kept sh -c "install -m 644 test/stored/pgfit--0.1.0.sql \"\$(pg_config --sharedir)/extension\" &&
	psql -Xq -v ON_ERROR_STOP=1" <<'EOF'
DROP EXTENSION pgfit;
CREATE EXTENSION pgfit VERSION '0.1.0';
CREATE TABLE models AS SELECT linreg_fit(2 * x, ARRAY[x]) AS model FROM generate_series(1, 5) x;
CREATE VIEW score AS SELECT round(linreg_predict(model, ARRAY[21])) FROM models;
EOF
is 'a kept cluster keeps its models and is upgraded' "$(kept psql -XAtc "
	SELECT score.*, installed_version = default_version, current_setting('fsync')
	FROM score, pg_available_extensions WHERE name = 'pgfit'")" '42|t|on'

# Stand-ins for a system on which nothing is installed, and whose apt plans to do $PLAN.
mkdir "$folder/bin"
cat >"$folder/bin/apt-get" <<'EOF'
#!/bin/bash
case $* in
	*--simulate*) echo "$PLAN" ;;
	*' install '*) echo "installed, with NEEDRESTART_SUSPEND=$NEEDRESTART_SUSPEND" ;;
esac
EOF
printf '#!/bin/sh\nexit 1\n' >"$folder/bin/dpkg-query"
printf '#!/bin/sh\nexec "$@"\n' >"$folder/bin/sudo"
chmod +x "$folder"/bin/*

outcome() {
	PLAN=$1 PATH=$folder/bin:$PATH scripts/install-packages r 2>&1 |
		grep -Eo 'installed, .*|stopping' || true
}

is 'a server is not upgraded' "$(outcome 'Inst postgresql-15 [15.18-1] (15.20-1 Debian)')" stopping
is 'a server is not created' "$(outcome 'Inst postgresql-17 (17.5-1 Debian)')" stopping
is 'its service is not upgraded' "$(outcome 'Inst postgresql-common [248] (250 Debian)')" stopping
is 'headers are installed, and nothing is restarted' \
	"$(outcome 'Inst postgresql-server-dev-15 (15.18-1 Debian)')" 'installed, with NEEDRESTART_SUSPEND=1'
echo 1..5
