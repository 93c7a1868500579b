/* Formats a notice and hands it to the caller. */
#include "internal/base/notice.h"

void lp_notice(const struct lp_notices *notices, enum lp_notice_level level, const char *format, ...)
{
	if (!notices || !notices->say)
		return;
	LP_SCOPED_FREE char *text = LP_FORMAT_ARGUMENTS(format);

	notices->say(notices, level, text);
}

void lp_progress(const struct lp_notices *notices, const char *work, uint64_t done, uint64_t total)
{
	if (notices && notices->progress)
		notices->progress(notices, work, done, total);
}

bool lp_is_cancelled(const struct lp_notices *notices)
{
	return notices && notices->is_cancelled && notices->is_cancelled(notices);
}
