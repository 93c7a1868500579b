/* What is checked of a session file once it is parsed. */
#pragma once

#include "formula.h"

#include "internal/session/file.h"

/* meaning.c: the checks that need the whole file, but no binary. */

/* Each metric has a statistic that suits its owner, and times are compared with times. */
struct lp_error *lp_session_file_check(const struct lp_session_file *file);

/* members.c: what the types of a resolved probe say about a metric. */

/* Refuses a member, or an enumerator to compare with, that no site has. It sets the metric's is_of_enum. */
struct lp_error *lp_metric_check_type(struct lp_metric *metric, const struct lp_plan *plan,
				      struct lp_file_place field_place);

/* pin.c: pins: a probe that says what its line reads, so that it cannot drift to another statement unnoticed. */

/* For a resolved probe. The error says where the text is now. */
struct lp_error *lp_pin_check(const struct lp_session_file *file, const struct lp_file_probe *probe);

/* For a pinned probe that did not resolve: adds where its text is now, if that can be told. */
struct lp_error *lp_pin_explain(struct lp_error *err, const struct lp_session_file *file,
				const struct lp_file_probe *probe, struct lp_session *session);
