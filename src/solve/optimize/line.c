/*
 * line.c
 *	  Choosing how much of a Newton step to take.
 *
 * The whole step is nearly always right.  The exceptions come from rows far out in a tail of the
 * loss.  They add no curvature to the Hessian, so the step takes no account of them.
 *
 * The step may throw such a row onto the wrong side.  Along the step, the loss then falls gently up
 * to the point where that row's margin passes zero, and rises steeply after it.  This file calls
 * that rise a "wall", and its start the "foot".  Merely halving the step would approach the foot
 * for ever.  The search must end at the foot, where the row has curvature and the next Hessian
 * includes it.
 *
 * Or the step may be one of a long series that each raise a margin by 1.  Then a multiple of it
 * saves time.
 */
#include "solve/optimize/line.h"

#include <math.h>

#include "solve/runtime/host.h"

/*
 * Wolfe's conditions, with the usual constants (Nocedal and Wright, Numerical Optimization, chapter
 * 3).  The value must fall by LEAST_FALL of what the slope promised, and the slope must ease to
 * MOST_SLOPE of what it was.
 */
#define LEAST_FALL 1e-4
#define MOST_SLOPE 0.9

/* A longer step could carry separated rows so far that their Hessian is lost in rounding. */
#define LONGEST_FRACTION 16

/*
 * A probe stays this fraction of the bracket away from its ends, so that rounding does not make it
 * repeat one of them.
 */
#define BRACKET_EDGE 1e-12

/* Each probe is a pass.  This many would exhaust float8's digits even by halving the bracket. */
#define MAX_PROBES 60

static LinePoint
probe(Line *line, double fraction)
{
	line->nprobes++;
	line->last_fraction = fraction;
	return line->probe(line, fraction);
}

/* Wolfe's first condition, with an allowance for rounding. */
static bool
has_fallen(const Line *line, LinePoint from, LinePoint to)
{
	return to.value <=
		   from.value + LEAST_FALL * (to.fraction - from.fraction) * from.slope + line->noise;
}

/* Double the step for as long as the objective is still falling at its end. */
static LinePoint
extend(Line *line, LinePoint best)
{
	while (best.fraction < LONGEST_FRACTION)
	{
		LinePoint next = probe(line, 2 * best.fraction);

		if (!(next.slope < 0) || !has_fallen(line, best, next))
			break;
		best = next;
	}
	return best;
}

/*
 * Where to probe between a point that falls short and one that overshoots.  Their tangents cross at
 * the foot of a wall, and half way along a parabola.
 *
 * On an exponential wall they cross where the wall is lower by only a factor of e.  The minimum is
 * as many such distances back as it takes for the wall's slope to fall to that of the near point.
 */
static double
next_fraction(const Line *line, LinePoint near, LinePoint far)
{
	double width = far.fraction - near.fraction;
	double part = (far.slope - (far.value - near.value) / width) / (far.slope - near.slope);
	double further = 1 - (1 - part) * log(1 - far.slope / near.slope);

	if (line->has_exponential_walls && further > 0 && further < part)
		part = further;

	/* Beyond a barrier the loss is a steep parabola, and its tangents never lead back inside. */
	if (line->has_barrier)
		part = LESSER(part, 0.5);

	/* Firth's objective may be infinite, and is not convex, so its tangents may cross anywhere. */
	if (!(far.slope > 0) || !(part > -BRACKET_EDGE && part < 1 + BRACKET_EDGE))
		part = 0.1;
	return near.fraction + width * LESSER(GREATER(part, BRACKET_EDGE), 1 - BRACKET_EDGE);
}

/* Is this point past the foot of a wall, where the row again has no curvature? */
static bool
is_up_wall(const Line *line, LinePoint near, LinePoint point)
{
	double tangent = near.value + (point.fraction - near.fraction) * near.slope;

	return point.value > tangent + line->unit && point.slope > -MOST_SLOPE * line->start.slope;
}

/*
 * Returns a point at which the objective is lower, or the start if none can be found.  The point
 * returned need not be the last one probed; line->last_fraction tells.
 */
LinePoint
line_search(Line *line)
{
	LinePoint near = line->start;
	LinePoint far = probe(line, 1);

	if (has_fallen(line, near, far))
		return far.slope < line->steep_slope * near.slope ? extend(line, far) : far;

	while (line->nprobes < MAX_PROBES)
	{
		double fraction = next_fraction(line, near, far);
		LinePoint point;

		if (!(fraction > near.fraction && fraction < far.fraction))
			break;
		point = probe(line, fraction);
		if (!has_fallen(line, line->start, point) || is_up_wall(line, near, point))
			far = point;
		else if (point.slope < MOST_SLOPE * line->start.slope)
			near = point;
		else
			return point;
	}
	return has_fallen(line, near, far) ? far : near;
}
