/*
 * line.c
 *	  Choosing how much of a Newton step to take.
 *
 * The whole step is nearly always right.  The exceptions come from rows far out in a tail, which
 * have no curvature, so that the step takes no account of them.  It may throw such a row onto the
 * wrong side, where the loss rises like a wall.  Merely shortening the step would approach the wall
 * for ever; the search must end against it, where the next Hessian includes the row.  Or the step
 * may be one of a long series that each raise a margin by 1, and then a multiple of it saves time.
 */
#include "solve/optimize/line.h"

#include <math.h>

#include "solve/runtime/host.h"

/* Wolfe's conditions, with the usual constants: the value must fall, and the slope must ease. */
#define LEAST_FALL 1e-4
#define MOST_SLOPE 0.9

/* A longer step could carry separated rows so far that their Hessian is lost in rounding. */
#define LONGEST_SHARE 16

/*
 * A probe keeps this share of the bracket from its ends, where rounding would hide the difference.
 */
#define BRACKET_EDGE 1e-12

#define MAX_PROBES 60

static LinePoint
probe(Line *line, double share)
{
	line->nprobes++;
	line->last_share = share;
	return line->probe(line, share);
}

static bool
has_fallen(const Line *line, LinePoint from, LinePoint to)
{
	return to.value <= from.value + LEAST_FALL * (to.share - from.share) * from.slope + line->noise;
}

/* Double the step for as long as the objective is still falling at its end. */
static LinePoint
extend(Line *line, LinePoint best)
{
	while (best.share < LONGEST_SHARE)
	{
		LinePoint next = probe(line, 2 * best.share);

		if (!(next.slope < 0) || !has_fallen(line, best, next))
			break;
		best = next;
	}
	return best;
}

/*
 * Where to probe between a point that falls short and one that overshoots.  Their tangents cross at
 * the foot of a wall, and half way along a parabola.
 */
static double
next_share(LinePoint near, LinePoint far)
{
	double width = far.share - near.share;
	double part = (far.slope - (far.value - near.value) / width) / (far.slope - near.slope);

	/* Firth's objective may be infinite, and is not convex, so its tangents may cross anywhere. */
	if (!(far.slope > 0) || !(part > -BRACKET_EDGE && part < 1 + BRACKET_EDGE))
		part = 0.1;
	return near.share + width * LESSER(GREATER(part, BRACKET_EDGE), 1 - BRACKET_EDGE);
}

/* Is this point past the foot of a wall, where the row again has no curvature? */
static bool
is_up_wall(const Line *line, LinePoint near, LinePoint point)
{
	double tangent = near.value + (point.share - near.share) * near.slope;

	return point.value > tangent + line->unit && point.slope > -MOST_SLOPE * line->start.slope;
}

/* Returns a point at which the objective is lower, or the start if none can be found. */
LinePoint
line_search(Line *line)
{
	LinePoint near = line->start;
	LinePoint far = probe(line, 1);

	if (has_fallen(line, near, far))
		return far.slope < line->steep_slope * near.slope ? extend(line, far) : far;

	while (line->nprobes < MAX_PROBES)
	{
		double share = next_share(near, far);
		LinePoint point;

		if (!(share > near.share && share < far.share))
			break;
		point = probe(line, share);
		if (!has_fallen(line, line->start, point) || is_up_wall(line, near, point))
			far = point;
		else if (point.slope < MOST_SLOPE * line->start.slope)
			near = point;
		else
			return point;
	}
	return has_fallen(line, near, far) ? far : near;
}
