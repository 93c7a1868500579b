/* The filters of -l, -d, -F and --filter: globs joined by & and |, with ! and parentheses. */
#include "modes.h"

#include <fnmatch.h>

enum { MAX_FILTER_LENGTH = 1024 }; /* which also bounds the recursion */

/* A filter is evaluated as it is read. */
struct reader {
	const char *at;
	bool (*matches)(const char *glob, const void *subject);
	const void *subject;
	const char *missing; /* what was expected at `at`, once that has gone wrong */
};

static bool take(struct reader *reader, char wanted)
{
	if (reader->missing)
		return false;
	reader->at += strspn(reader->at, " \t");
	return *reader->at == wanted && reader->at++;
}

static bool read_glob(struct reader *reader)
{
	const char *start = reader->at;

	while (*reader->at && !strchr(" \t&|()", *reader->at))
		reader->at += reader->at[0] == '\\' && reader->at[1] ? 2 : 1;
	if (reader->at == start)
		reader->missing = "a name or a glob";
	LP_SCOPED_FREE char *glob = lp_strndup(start, reader->at - start);

	return reader->matches(glob, reader->subject);
}

static bool read_any(struct reader *reader);

static bool read_one(struct reader *reader)
{
	if (take(reader, '!'))
		return !read_one(reader);
	if (!take(reader, '('))
		return read_glob(reader);
	bool truth = read_any(reader);

	if (!take(reader, ')') && !reader->missing)
		reader->missing = "')'";
	return truth;
}

static bool read_all(struct reader *reader)
{
	bool truth = read_one(reader);

	while (take(reader, '&'))
		truth &= read_one(reader);
	return truth;
}

static bool read_any(struct reader *reader)
{
	bool truth = read_all(reader);

	while (take(reader, '|'))
		truth |= read_all(reader);
	return truth;
}

static bool name_matches(const char *glob, const void *name)
{
	return fnmatch(glob, name, 0) == 0;
}

struct lp_error *probe_filter_check(const char *filter)
{
	struct reader reader = { filter, name_matches, "", NULL };

	if (strlen(filter) > MAX_FILTER_LENGTH)
		return lp_error_new(LP_USAGE, "the filter is longer than the limit of %d bytes", MAX_FILTER_LENGTH);
	read_any(&reader);
	if (!reader.missing && !*reader.at)
		return NULL;
	return lp_error_subject(
		lp_error_at(LP_SYNTAX, reader.at - filter + 1, "expected %s", reader.missing ?: "'&' or '|'"), filter);
}

bool probe_filter_takes_name(const char *filter, const char *name)
{
	return read_any(&(struct reader){ filter, name_matches, name, NULL });
}

static bool probe_matches(const char *glob, const void *subject)
{
	const struct lp_lasting_probe *probe = subject;

	return LP_ANY(event, &probe->events, lp_event_name_matches(glob, event->sites->event));
}

bool probe_filter_takes_probe(const char *filter, const struct lp_lasting_probe *probe)
{
	return read_any(&(struct reader){ filter, probe_matches, probe, NULL });
}
