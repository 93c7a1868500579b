/* A list of checks, and what it owns. */
#include "checks.h"

struct lp_check *lp_check_add(struct lp_checks *checks, const char *name, enum lp_check_status status,
			      const char *format, ...)
{
	LP_SCOPED_FREE char *finding = LP_FORMAT_ARGUMENTS(format);

	return LP_PUSH(checks, { name, status, .finding = lp_arena_strdup(&checks->arena, finding) });
}

void lp_check_add_error(struct lp_checks *checks, const char *name, enum lp_check_status status,
			struct lp_error *failure)
{
	LP_SCOPED(lp_error) *err = failure;

	lp_check_add(checks, name, status, "%s", err->message)->advice = lp_arena_strdup(&checks->arena, err->hint);
}

void lp_checks_release(struct lp_checks *checks)
{
	LP_RELEASE(checks);
	lp_arena_release(&checks->arena);
}
