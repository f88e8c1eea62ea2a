/*
 * panel.h
 *	  Several small charts and heat maps in one picture.
 */
#ifndef PGFIT_PANEL_H
#define PGFIT_PANEL_H

#include "draw/chart.h"

/* Four lines of three, which is as much as a page shows. */
#define MOST_PANES 12

/* The most named rows that a pane's chart has room for. */
#define MOST_PANE_ROWS 16

/* A grid of values, drawn in colours that are white at 0. */
typedef struct HeatMap
{
	int nbins[2];			/* across, and upwards */
	const char **labels[2]; /* of those bins */
	const double *values;	/* line by line from the bottom */

	/* The magnitude that has the fullest colour, and the key's texts for -limit, 0 and limit. */
	double limit;
	const char *key[3];
} HeatMap;

/* One place in the panel.  It has the titles of "chart", whose y title may be NULL. */
typedef struct Pane
{
	Chart chart;

	/*
	 * If this has a mark, it is drawn in a strip to the right of the chart and on the chart's y
	 * axis, above its own x title.  Its marks are at x = 0.
	 */
	Chart aside;

	const HeatMap *map; /* if set, it is drawn in place of the chart's axes and marks */
} Pane;

typedef struct Panel
{
	const char *title;
	const char *subtitle;
	int npanes;
	Pane panes[MOST_PANES];
} Panel;

extern char *panel_draw(Panel *panel);

#endif
