/*
 * plots.h
 *	  The charts of a model and of an evaluation.
 *
 * Each function returns a Chart for chart_draw(), or a Panel for panel_draw().  It is palloc'd, and
 * may point into the function's argument.  A model must have been read whole.
 */
#ifndef PGFIT_PLOTS_H
#define PGFIT_PLOTS_H

#include "draw/panel.h"
#include "evaluate/evaluation.h"
#include "model/model.h"

extern Chart plot_loss(const Model *model);
extern Chart plot_coefficients(const Model *model);
extern Chart plot_cv(const Model *model);
extern Chart plot_importance(const Model *model);
extern Panel *plot_effects(const Model *model);

extern Chart plot_roc(const LogisticEvaluation *evaluation);
extern Chart plot_calibration(const LogisticEvaluation *evaluation);
extern Chart plot_lift(const LogisticEvaluation *evaluation);

extern Chart plot_fit(const LinearEvaluation *evaluation);
extern Chart plot_residuals(const LinearEvaluation *evaluation);

extern Chart plot_decile_lift(const GlmEvaluation *evaluation);
extern Chart plot_decile_calibration(const GlmEvaluation *evaluation);

#endif
