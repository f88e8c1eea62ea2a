/*
 * feed.h
 *	  Passing the rows of tables to the accumulators of their groups.
 */
#ifndef PGFIT_FEED_H
#define PGFIT_FEED_H

#include "scan/groups.h"
#include "scan/relay.h"

extern void feed_groups(const Work *work, Groups *groups, Relay *relay);

#endif
