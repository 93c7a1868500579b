/* The public view of errors, and the version. */
#include "lineprobe/lineprobe.h"

#include "internal/base/error.h"

const char *lp_version(void)
{
	return LP_VERSION;
}

const char *lp_error_get_message(const struct lp_error *err)
{
	return err->message;
}

const char *lp_error_get_hint(const struct lp_error *err)
{
	return err->hint;
}

size_t lp_error_get_column(const struct lp_error *err)
{
	return err->column;
}
