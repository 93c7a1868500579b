/* The checks that need the whole file, but no binary. */
#pragma once

#include "internal/session/file.h"

/* Each metric has a statistic that suits its owner, and times are compared with times. */
struct lp_error *lp_session_file_check(const struct lp_session_file *file);
