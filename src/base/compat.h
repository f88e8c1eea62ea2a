/*
 * compat.h
 *	  The differences between PostgreSQL 15 and later versions.
 */
#ifndef PGFIT_COMPAT_H
#define PGFIT_COMPAT_H

/* InitMaterializedSRF() got its name in 15.1. */
#if PG_VERSION_NUM < 150001
#error "pgfit needs PostgreSQL 15.1 or later"
#endif

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#endif

/* The number of this process's present transaction.  Its field moved in PostgreSQL 17. */
#if PG_VERSION_NUM >= 170000
#define MY_LOCAL_TRANSACTION_ID (MyProc->vxid.lxid)
#else
#define MY_LOCAL_TRANSACTION_ID (MyProc->lxid)
#endif

/* The signature of ExecutorRun_hook, which lost its last argument in PostgreSQL 18. */
#if PG_VERSION_NUM >= 180000
#define EXECUTOR_RUN_PARAMETERS QueryDesc *query, ScanDirection direction, uint64 count
#define EXECUTOR_RUN_ARGUMENTS query, direction, count
#else
#define EXECUTOR_RUN_PARAMETERS QueryDesc *query, ScanDirection direction, uint64 count, bool once
#define EXECUTOR_RUN_ARGUMENTS query, direction, count, once
#endif

/* A user's right to execute a function.  PostgreSQL 16 has one check for every kind of object. */
#if PG_VERSION_NUM >= 160000
#define pg_proc_aclcheck(function, user, mode) \
	object_aclcheck(ProcedureRelationId, function, user, mode)
#endif

/* PostgreSQL 16 removes redundant keys from a copy of the GROUP BY clause, and sorts by that. */
#if PG_VERSION_NUM >= 160000
#define planned_group_clause(root) ((root)->processed_groupClause)
#else
#define planned_group_clause(root) ((root)->parse->groupClause)
#endif

/* Before PostgreSQL 18, a plan node that a setting has disabled just has a huge cost. */
#if PG_VERSION_NUM >= 180000
#define path_copy_disabled(path, from) ((path)->disabled_nodes = (from)->disabled_nodes)
#else
#define path_copy_disabled(path, from) ((void) 0)
#endif

/*
 * Marks a function that always raises an error.  The server's own macro changed its name and its
 * place in a declaration in PostgreSQL 18.
 */
#define NORETURN __attribute__((noreturn, cold))

#endif
