/*
 * row_paths.h
 *	  Putting the node that supplies t.* into a query's paths.
 */
#ifndef PGFIT_ROW_PATHS_H
#define PGFIT_ROW_PATHS_H

extern void row_paths_install(void);

#endif
