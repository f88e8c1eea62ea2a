/*
 * planner.h
 *	  pgfit's part in planning an aggregation.
 */
#ifndef PGFIT_PLANNER_H
#define PGFIT_PLANNER_H

extern void planner_install(void);

#endif
