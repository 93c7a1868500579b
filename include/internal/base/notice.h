/* What the library has to say without failing. It never prints: the caller decides where notices go. */
#pragma once

#include "internal/base/memory.h"

enum lp_notice_level { LP_DETAIL, LP_NOTE, LP_WARNING };

/* Each call may come from any thread, and may be NULL. */
struct lp_notices {
	void (*say)(const struct lp_notices *notices, enum lp_notice_level level, const char *text);
	/* The work is over when done equals total. */
	void (*progress)(const struct lp_notices *notices, const char *work, uint64_t done, uint64_t total);
	/* Whether the user has asked to stop, so that a wait for something optional should end. */
	bool (*is_cancelled)(const struct lp_notices *notices);
};

/* NULL notices discard. */
void lp_notice(const struct lp_notices *notices, enum lp_notice_level level, const char *format, ...) LP_PRINTF(3, 4);
void lp_progress(const struct lp_notices *notices, const char *work, uint64_t done, uint64_t total);
bool lp_is_cancelled(const struct lp_notices *notices);
