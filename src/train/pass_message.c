/*
 * pass_message.c
 *	  A pass and its result as portable bytes, for rows that are in another process.
 *
 * Any pass can be sent, unless pass_needs_all_rows() is true of it.  A message holds the scalars,
 * and only the vectors that the kind uses.  These messages are never stored, so their layout may
 * change with the wire's format.  Their numbers need not be finite, since the solver must be able
 * to see that it has diverged.
 */
#include "postgres.h"

#include <limits.h>

#include "train/pass_message.h"

/*
 * The largest Pass.every that a message may ask for.  No solver samples so thinly, and the
 * arithmetic that picks a block's rows cannot overflow below it.
 */
#define MAX_EVERY (1 << 20)

/*
 * Append a valid pass over so many terms to a message.  The family is not written, so the receiver
 * must already know it.
 */
void
pass_write(StringInfo message, const Pass *pass, int nterms)
{
	Size nparameters = (Size) pass->nscores * nterms;

	Assert(pass_is_valid(pass));
	pq_sendint32(message, pass->kind);
	pq_sendint32(message, nterms);
	pq_sendint32(message, pass->nclasses);
	pq_sendint32(message, pass->nscores);
	pq_sendint32(message, pass->with_hessian);
	pq_sendint32(message, pass->with_moments);
	pq_sendint32(message, pass->precise);
	pq_sendint32(message, pass->careful);
	pq_sendint32(message, pass->weights_repeat_rows);
	pq_sendint32(message, pass->weights_are_counts);
	pq_sendint32(message, pass->every);
	pq_sendint32(message, pass->nfolds);
	pq_sendint32(message, pass->fold);
	pq_sendint32(message, pass->expected);
	pq_sendfloat8(message, pass->shape);
	wire_put_doubles(message, pass->center, pass_count_columns(pass, nterms));
	if (pass_takes_coefficients(pass))
		wire_put_doubles(message, pass->coef, nparameters);
	if (pass_takes_step(pass))
		wire_put_doubles(message, pass->step, nparameters);
	if (pass_takes_leverages(pass))
		wire_put_doubles(message, pass->leverage_root, (Size) nterms * nterms);
}

/*
 * Read what pass_write() wrote, putting the vectors in the current memory context.  The family,
 * nclasses and nterms are those of the receiver's rows.  A pass that is malformed or does not suit
 * them is an error.
 */
Pass
pass_read(StringInfo message, const Family *family, int nclasses, int nterms)
{
	Pass pass = {.family = family};
	Size nparameters;

	pass.kind = wire_get_int(message, 0, LAST_PASS_KIND);
	wire_get_int(message, nterms, nterms);
	pass.nclasses =
		wire_get_int(message, Max(nclasses, family_has_classes(family) ? 2 : 0), nclasses);
	pass.nscores = wire_get_int(message, 1, INT_MAX);
	pass.with_hessian = wire_get_int(message, 0, 1);
	pass.with_moments = wire_get_int(message, 0, 1);
	pass.precise = wire_get_int(message, 0, 1);
	pass.careful = wire_get_int(message, 0, 1);
	pass.weights_repeat_rows = wire_get_int(message, 0, 1);
	pass.weights_are_counts = wire_get_int(message, 0, 1);
	pass.every = wire_get_int(message, 1, MAX_EVERY);
	pass.nfolds = wire_get_int(message, 0, INT_MAX / 2);
	pass.fold = wire_get_int(message, 0, INT_MAX / 2);
	pass.expected = wire_get_int(message, 0, 1);
	pass.shape = wire_get_any_double(message);
	wire_require(pass_is_valid(&pass), "It asks for a pass that does not suit the fit.");

	nparameters = (Size) pass.nscores * nterms;
	pass.center = wire_get_doubles(message, pass_count_columns(&pass, nterms));
	wire_require(pass.center[0] == 0, "It centres the constant.");
	if (pass_takes_coefficients(&pass))
		pass.coef = wire_get_any_doubles(message, nparameters);
	if (pass_takes_step(&pass))
		pass.step = wire_get_any_doubles(message, nparameters);
	if (pass_takes_leverages(&pass))
		pass.leverage_root = wire_get_any_doubles(message, (Size) nterms * nterms);
	return pass;
}

/*
 * Append the result of a pass to a message.  If the pass computes cross-products, the result must
 * have them.
 */
void
pass_result_write(StringInfo message, const PassResult *result, const Pass *pass, int nterms)
{
	wire_put_doubles(message, result->totals, PASS_TOTALS);
	pq_sendfloat8(message, result->largest_margin);
	pq_sendfloat8(message, result->largest_variance);
	pq_sendfloat8(message, result->outlier.gain);
	pq_sendfloat8(message, result->outlier.change);
	pq_sendint64(message, result->nmoved);
	pq_sendint64(message, result->nunsettled);
	pq_sendint32(message, result->has_full_leverage);
	if (pass_takes_moments(pass))
	{
		wire_put_doubles(message, result->sums, nterms);
		wire_put_doubles(message, result->squares, nterms);
		wire_put_doubles(message, result->peaks, nterms);
	}
	if (pass_takes_coefficients(pass))
		wire_put_doubles(message, result->gradient, (Size) pass->nscores * nterms);
	if (pass_takes_low_parts(pass))
		wire_put_doubles(message, result->gradient_lo, (Size) pass->nscores * nterms);
	if (pass->kind == PASS_FIRTH && result->outlier.gain > 0)
		wire_put_doubles(message, result->outlier.terms, nterms);
}

/*
 * Read the result of a pass, for pass_result_merge().  It is in the current memory context, and has
 * no products, and only the vectors that the kind of pass computes.  A malformed message is an
 * error.
 */
PassResult
pass_result_read(StringInfo message, const Pass *pass, int nterms)
{
	PassResult result = {0};

	for (int i = 0; i < PASS_TOTALS; i++)
		result.totals[i] = wire_get_any_double(message);
	result.largest_margin = wire_get_any_double(message);
	result.largest_variance = wire_get_any_double(message);
	result.outlier.gain = wire_get_any_double(message);
	result.outlier.change = wire_get_any_double(message);
	result.nmoved = wire_get_count(message);
	result.nunsettled = wire_get_count(message);
	result.has_full_leverage = wire_get_int(message, 0, 1);
	if (pass_takes_moments(pass))
	{
		result.sums = wire_get_any_doubles(message, nterms);
		result.squares = wire_get_any_doubles(message, nterms);
		result.peaks = wire_get_any_doubles(message, nterms);
	}
	if (pass_takes_coefficients(pass))
		result.gradient = wire_get_any_doubles(message, (Size) pass->nscores * nterms);
	if (pass_takes_low_parts(pass))
		result.gradient_lo = wire_get_any_doubles(message, (Size) pass->nscores * nterms);
	if (pass->kind == PASS_FIRTH && result.outlier.gain > 0)
		result.outlier.terms = wire_get_any_doubles(message, nterms);
	return result;
}
