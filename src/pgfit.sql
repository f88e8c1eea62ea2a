\echo Use "CREATE EXTENSION pgfit" to load this file. \quit

-- Models.  A field added here would stop older dumps from loading; new facts go in "extra".

CREATE TYPE logreg_model AS (
	format integer,
	status text,
	n bigint,
	n_skipped bigint,
	terms text[],
	coef float8[],
	std_err float8[],
	classes text[],
	loss float8,
	iterations integer,
	loss_history float8[],
	design jsonb,
	statistics float8[],
	covariance float8[],
	extra jsonb
);
COMMENT ON TYPE logreg_model IS 'a fitted logistic regression';

CREATE TYPE linreg_model AS (
	format integer,
	status text,
	n bigint,
	n_skipped bigint,
	terms text[],
	coef float8[],
	std_err float8[],
	loss float8,
	iterations integer,
	loss_history float8[],
	design jsonb,
	statistics float8[],
	covariance float8[],
	extra jsonb
);
COMMENT ON TYPE linreg_model IS 'a fitted linear regression';
