/*
 * executor.h
 *	  Watching the statements that the server runs.
 */
#ifndef PGFIT_EXECUTOR_H
#define PGFIT_EXECUTOR_H

extern void executor_install(void);

#endif
