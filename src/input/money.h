/*
 * money.h
 *	  The type money as a number.
 */
#ifndef PGFIT_MONEY_H
#define PGFIT_MONEY_H

extern double money_number(Datum datum);
extern bool money_parse(const char *text, double *number);
extern char *money_sql(const char *column);

#endif
