/*
 * model_join.h
 *	  Keeping a parallel evaluation from scanning the table of its model once for each row.
 */
#ifndef PGFIT_MODEL_JOIN_H
#define PGFIT_MODEL_JOIN_H

extern void model_join_install(void);

#endif
