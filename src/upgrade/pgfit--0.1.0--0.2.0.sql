-- Bring a database from 0.1.0 to 0.2.0.  Afterwards its catalog equals that of a fresh install.

\echo Use "ALTER EXTENSION pgfit UPDATE TO '0.2.0'" to load this file. \quit

DROP FUNCTION pgfit_scanned_row(internal);
ALTER FUNCTION pgfit_options_support(internal) RENAME TO pgfit_support;

@added 0.2.0
