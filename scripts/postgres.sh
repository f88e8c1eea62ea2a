# shellcheck shell=bash
# Where the scripts find PostgreSQL.  This file is sourced.

checkout=$(realpath -- "$(dirname -- "${BASH_SOURCE[0]}")/..")

# The folder for private installations.  PGXS cannot use one whose path has spaces or the like.
installations=$checkout/build
if [[ $installations == *[^[:alnum:]/._+-]* ]]; then
	installations=${XDG_CACHE_HOME:-~/.cache}/pgfit
fi

# Whether the installation of the given pg_config has the server's headers.
has_headers() {
	[[ -f $("$1" --includedir-server 2>/dev/null)/fmgr.h ]]
}

# Prints the pg_config to build for and to test with: the caller's choice, or else the system's if
# it has a server and its headers, or else the one that install-packages unpacked.  Fails if none.
find_pg_config() {
	local candidate

	if [[ ${PG_CONFIG:-} ]]; then
		command -v -- "$PG_CONFIG"
		return
	fi
	for candidate in pg_config "$installations"/postgres/usr/lib/postgresql/*/bin/pg_config; do
		if has_headers "$candidate" && [[ -x $("$candidate" --bindir)/initdb ]]; then
			command -v -- "$candidate"
			return
		fi
	done
	return 1
}

# Prints the major version that the distribution installs by default.
packaged_major() {
	apt-cache depends --important postgresql | grep -Pom 1 ' postgresql-\K\d+$' || {
		echo 'apt knows of no package named "postgresql": try apt-get update' >&2
		return 1
	}
}
