/* Making, amending and freeing error values. */
#include "internal/base/error.h"

#include <errno.h>
#include <string.h>

static struct lp_error *make_error(enum lp_cause cause, size_t column, char *message)
{
	struct lp_error *err = LP_NEW(struct lp_error);

	err->cause = cause;
	err->column = column;
	err->message = message;
	return err;
}

struct lp_error *lp_error_new(enum lp_cause cause, const char *format, ...)
{
	return make_error(cause, 0, LP_FORMAT_ARGUMENTS(format));
}

struct lp_error *lp_error_at(enum lp_cause cause, size_t column, const char *format, ...)
{
	return make_error(cause, column, LP_FORMAT_ARGUMENTS(format));
}

static enum lp_cause cause_of(int number)
{
	switch (number) {
	case ENOENT:
		return LP_NOT_FOUND;
	case EEXIST:
		return LP_EXISTS;
	case EACCES:
	case EPERM:
		return LP_PRIVILEGE;
	default:
		return LP_SYSTEM;
	}
}

struct lp_error *lp_error_system(int number, const char *format, ...)
{
	LP_SCOPED_FREE char *what = LP_FORMAT_ARGUMENTS(format);
	char buffer[128];
	struct lp_error *err =
		lp_error_new(cause_of(number), "%s: %s", what, strerror_r(number, buffer, sizeof(buffer)));

	err->system_errno = number;
	return err;
}

static void replace(char **field, char *text)
{
	free(*field);
	*field = text;
}

struct lp_error *lp_error_hint(struct lp_error *err, const char *format, ...)
{
	if (!err)
		return NULL;
	LP_SCOPED_FREE char *hint = LP_FORMAT_ARGUMENTS(format);

	replace(&err->hint, err->hint ? lp_format("%s\n%s", err->hint, hint) : lp_strdup(hint));
	return err;
}

struct lp_error *lp_error_prefix(struct lp_error *err, const char *format, ...)
{
	if (!err)
		return NULL;
	LP_SCOPED_FREE char *prefix = LP_FORMAT_ARGUMENTS(format);

	replace(&err->message, lp_format("%s: %s", prefix, err->message));
	return err;
}

struct lp_error *lp_error_subject(struct lp_error *err, const char *subject)
{
	if (err)
		replace(&err->subject, lp_strdup(subject));
	return err;
}

bool lp_error_is_shortage(const struct lp_error *err)
{
	return err && (err->system_errno == EMFILE || err->system_errno == ENFILE || err->system_errno == ENOMEM);
}

void lp_error_free(struct lp_error *err)
{
	if (!err)
		return;
	free(err->message);
	free(err->hint);
	free(err->subject);
	free(err);
}

struct lp_error *lp_error_first(struct lp_error *first, struct lp_error *second)
{
	if (first)
		lp_error_free(second);
	return first ?: second;
}
