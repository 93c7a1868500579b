/* What the types of a resolved probe say about a metric. */
#pragma once

#include "formula.h"

/* Refuses a member, or an enumerator to compare with, that no site has. It sets the metric's is_of_enum. */
struct lp_error *lp_metric_check_type(struct lp_metric *metric, const struct lp_plan *plan,
				      struct lp_file_place field_place);
