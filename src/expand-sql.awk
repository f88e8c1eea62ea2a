# Expand the templates of the SQL declarations into an extension script.
#
# Usage: awk -f src/expand-sql.awk FILE...                            the install script
#        awk -f src/expand-sql.awk -v upgrade=UPGRADE FILE... UPGRADE    an upgrade script
#
# A template is SQL with these additions:
#
#   @define LIST ITEM    adds an item to a list.  The indented lines below it give its properties,
#       KEY = VALUE      and a line without "KEY =" continues the value before it.
#   @for LIST, ...       repeats the lines up to @end for each combination of the lists' items.
#   ${LIST}              is the current item, and ${LIST.KEY} its property, which is expanded in turn.
#   @since VERSION       marks the lines and items up to @end as new in that version.
#   @added VERSION       in an upgrade script, stands for all that is new in that version.

# Reports a mistake on line n, and stops.
function fail(n, message)
{
	print place[n] ": " message >"/dev/stderr"
	failed = 1
	exit 1
}

# Returns text, which belongs to line n, with its variables replaced.
function substitute(text, n,    head, tail, name, list)
{
	if (!match(text, /[$][{][a-z_.]+[}]/))
		return text
	head = substr(text, 1, RSTART - 1)
	tail = substr(text, RSTART + RLENGTH)
	name = list = substr(text, RSTART + 2, RLENGTH - 3)
	sub(/[.].*/, "", list)
	if (!(list in current))
		fail(n, "${" name "} is outside \"@for " list "\"")
	if (!((name, current[list]) in value))
		fail(n, "\"" value[list, current[list]] "\" does not define ${" name "}")
	return head substitute(value[name, current[list]], n) substitute(tail, n)
}

# Expands the body of the @for on line n for each combination of the items of some lists.
# A combination is new if any of its items is.
function repeat(n, lists, wanted,    list, i)
{
	if (lists == "")
		return expand(n + 1, end_of[n] - 1, wanted)
	list = lists
	sub(/,.*/, "", list)
	sub(/^[^,]*,? */, "", lists)
	if (!(list in size))
		fail(n, "there is no list \"" list "\"")
	for (i = 1; i <= size[list]; i++) {
		current[list] = i
		repeat(n, lists, wanted || is_added(since[list, i]))
	}
	delete current[list]
}

# Tells whether a version is the one of the @added that is being expanded.
function is_added(version)
{
	return added != "" && version == added
}

# Expands the lines from n to last.  Unless they are wanted, only their added parts are printed.
function expand(n, last, wanted)
{
	for (; n <= last; n++) {
		if (directive[n] == "@for")
			repeat(n, line[n], wanted)
		else if (directive[n] == "@since")
			expand(n + 1, end_of[n] - 1, wanted || is_added(line[n]))
		else if (directive[n] == "@added") {
			added = line[n]
			expand(1, last_declaration, 0)
		} else if (directive[n] == "" && wanted)
			print substitute(line[n], n)
		if (n in end_of)
			n = end_of[n]
	}
}

# All lines are read before any is expanded, since @for and @added go back over them.
{
	place[NR] = FILENAME ":" FNR
	line[NR] = $0
	if (FILENAME != upgrade)
		last_declaration = NR
}

# A property of the item that is being defined.
defining != "" && /^[\t ]/ {
	directive[NR] = "@define"
	if (/^[\t ]+[a-z_]+ =/) {
		key = defining "." $1
		sub(/^[^=]*= */, "")
		value[key, size[defining]] = $0
	} else
		value[key, size[defining]] = value[key, size[defining]] "\n" $0
	next
}

{ defining = "" }

# A directive.  Its arguments stay in line[].
/^@[a-z]+( |$)/ {
	directive[NR] = $1
	sub(/^[^ ]+ */, "", line[NR])
	if ($1 == "@define") {
		key = defining = $2
		sub(/^[^ ]+ */, "", line[NR])
		value[key, ++size[defining]] = line[NR]
		if (depth > 0 && directive[opened[depth]] == "@since")
			since[key, size[key]] = line[opened[depth]]
	} else if ($1 == "@for" || $1 == "@since")
		opened[++depth] = NR
	else if ($1 == "@end" && depth > 0)
		end_of[opened[depth--]] = NR
	else if ($1 != "@added" || FILENAME != upgrade)
		fail(NR, "unexpected " $1)
}

END {
	if (failed)
		exit 1
	if (depth > 0)
		fail(opened[depth], directive[opened[depth]] " has no @end")
	expand(upgrade == "" ? 1 : last_declaration + 1, NR, 1)
}
