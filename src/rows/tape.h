/*
 * tape.h
 *	  A sequence of byte strings that can be read in either direction, within the memory budget.
 */
#ifndef PGFIT_TAPE_H
#define PGFIT_TAPE_H

#include "rows/pool.h"

typedef struct Tape Tape;

/* A place between two strings of a tape.  Its start is 0, and later places are greater. */
typedef int64 TapePosition;

extern Tape *tape_create(Pool *pool);
extern TapePosition tape_end(const Tape *tape);
extern void tape_append(Tape *tape, const void *data, Size size);
extern const void *tape_read_forward(Tape *tape, TapePosition *position, Size *size);
extern const void *tape_read_backward(Tape *tape, TapePosition *position, Size *size);

#endif
