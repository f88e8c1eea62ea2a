/*
 * cores.h
 *	  How many threads the numerical core may use.
 */
#ifndef PGFIT_CORES_H
#define PGFIT_CORES_H

/* How many cores this process's parallel workers are keeping busy.  Its threads get the rest. */
extern int cores_lent;

#endif
