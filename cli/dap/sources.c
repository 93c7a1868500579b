/* Matches the editor's paths with the build's, compares the files, and lists the lines that can be probed. */
#include "sources.h"

#include "internal/base/file.h"
#include "internal/base/md5.h"
#include "internal/base/string.h"
#include "internal/dwarf/index.h"
#include "internal/dwarf/routines.h"

#include <sys/stat.h>

enum { MAX_SOURCE_SIZE = 64 << 20 };

/* NULL unless the path is in that folder. */
static char *moved(const char *path, const char *from, const char *to)
{
	size_t length = strlen(from);

	return lp_starts_with(path, from) && path[length] == '/' ? lp_format("%s%s", to, path + length) : NULL;
}

/* The longest prefix that fits decides. */
static char *mapped(const struct dap_adapter *adapter, const char *path, bool is_editors)
{
	char *best = NULL;
	size_t longest = 0;

	LP_EACH(prefix, &adapter->source_map) {
		const char *from = is_editors ? prefix->edited : prefix->built;
		char *result =
			strlen(from) >= longest ? moved(path, from, is_editors ? prefix->built : prefix->edited) : NULL;

		if (result) {
			free(best);
			best = result;
			longest = strlen(from);
		}
	}
	return best ?: lp_strdup(path);
}

char *dap_editors_path(const struct dap_adapter *adapter, const char *compiled_path)
{
	return mapped(adapter, compiled_path, false);
}

static const char *without_last_slash(struct dap_adapter *adapter, const char *folder)
{
	size_t length = strlen(folder);

	return lp_arena_strndup(&adapter->arena, folder, length - (length && folder[length - 1] == '/'));
}

static struct lp_error *add_prefix(struct dap_adapter *adapter, const char *built, const json_t *edited)
{
	if (!built || !json_is_string(edited))
		return lp_error_new(LP_USAGE, "\"sourceMap\" must be like {\"/build/folder\": \"/editor's/folder\"}");
	LP_PUSH(&adapter->source_map,
		{ without_last_slash(adapter, built), without_last_slash(adapter, json_string_value(edited)) });
	return NULL;
}

/* An array of pairs will do too, as for lldb. */
struct lp_error *dap_read_source_map(struct dap_adapter *adapter, const json_t *arguments)
{
	json_t *map = json_object_get(arguments, "sourceMap"), *value;
	const char *key;

	adapter->source_map.count = 0;
	if (map && !json_is_null(map) && !json_is_object(map) && !json_is_array(map))
		return add_prefix(adapter, NULL, NULL);
	json_object_foreach(map, key, value)
	{
		LP_TRY(add_prefix(adapter, key, value));
	}
	for (size_t i = 0; (value = json_array_get(map, i)); i++)
		LP_TRY(add_prefix(adapter, json_string_value(json_array_get(value, 0)), json_array_get(value, 1)));
	return NULL;
}

struct lp_error *dap_get_source_path(const json_t *arguments, const char **ret)
{
	*ret = "";
	LP_TRY(dap_get_string(json_object_get(arguments, "source"), "path", ret));
	return *lp_basename(*ret) ? NULL : lp_error_new(LP_USAGE, "the \"source\" needs the \"path\" of a file");
}

void dap_escape_path(struct lp_text *spec, const char *path)
{
	for (; *path; path++) {
		if (!strchr(LP_NAME_CHARACTERS "/.", *path))
			lp_text_char(spec, '\\');
		lp_text_char(spec, *path);
	}
}

/* In components; all of two equal paths count for more than any part. */
static size_t common_ending(const char *a, const char *b)
{
	const char *in_a = a + strlen(a), *in_b = b + strlen(b);
	size_t count = 0;

	if (strcmp(a, b) == 0)
		return SIZE_MAX;
	while (in_a > a && in_b > b && in_a[-1] == in_b[-1]) {
		in_b--;
		count += *--in_a == '/';
	}
	return count + ((in_a == a && *a != '/' && in_b > b && in_b[-1] == '/') ||
			(in_b == b && *b != '/' && in_a > a && in_a[-1] == '/'));
}

struct source_search {
	const char *wanted;
	struct dap_source best;
	size_t score;
	const char *rival; /* another file of the same target that fits as well */
};

/* A name alone is weak evidence, so the search goes on after it. */
static struct lp_error *try_target(struct source_search *search, struct lp_target *target)
{
	LP_SCOPED_FREE struct lp_strings files = { 0 };
	LP_SCOPED_FREE struct lp_units units = { 0 };

	if (target->index)
		lp_index_find_files(target->index, lp_basename(search->wanted), &units, &files);
	LP_EACH(file, &files) {
		size_t score = common_ending(*file, search->wanted);

		if (score == search->score && target == search->best.target)
			search->rival = *file;
		else if (score > search->score)
			*search = (struct source_search){ search->wanted, { target, *file }, score, NULL };
	}
	return search->score > 1 ? NULL : lp_error_new(LP_NOT_FOUND, "there may be a better match");
}

static struct lp_error *try_targets(struct source_search *search, struct lp_session *session,
				    const struct lp_spec_request *request)
{
	struct lp_target_search targets = { session, .request = request };

	while (lp_search_next(&targets))
		targets.failure = try_target(search, targets.target);
	return targets.failure;
}

struct lp_error *dap_find_source(struct dap_adapter *adapter, const char *editors_path, struct dap_source *source)
{
	LP_SCOPED_FREE char *wanted = mapped(adapter, editors_path, true);
	struct source_search search = { .wanted = wanted };
	LP_SCOPED(lp_error) *err = try_targets(&search, adapter->session, &(struct lp_spec_request){ .text = wanted });

	for (size_t i = 0; err && err->cause == LP_NOT_FOUND && i < adapter->libraries.count; i++) {
		lp_error_free(err);
		err = try_targets(&search, adapter->session, &adapter->libraries.items[i]);
	}
	if (err && err->cause != LP_NOT_FOUND)
		return LP_TAKE(err);
	if (!search.score)
		return lp_error_hint(
			lp_error_new(LP_NOT_FOUND,
				     "neither the program nor a library that it has loaded has code from %s",
				     lp_basename(wanted)),
			"the point waits for a library that has, and sees its first hits only if \"libraries\" lists it\n"
			"if it is the program's, build that with -g");
	if (search.rival)
		return lp_error_hint(
			lp_error_new(LP_USAGE, "this could be %s or %s", search.best.compiled_path, search.rival),
			"say which with a sourceMap");
	*source = search.best;
	return NULL;
}

static bool is_newer(const char *path, const struct lp_target *target)
{
	struct stat source, binary;

	return stat(path, &source) == 0 && fstat(lp_binary_fd(target->binary), &binary) == 0 &&
	       (LP_COMPARE(source.st_mtim.tv_sec, binary.st_mtim.tv_sec)
			?: LP_COMPARE(source.st_mtim.tv_nsec, binary.st_mtim.tv_nsec)) > 0;
}

/* A checkout with other line ends has the same lines. */
static bool read_source(const char *path, struct lp_text *text, uint8_t *checksum)
{
	LP_SCOPED(lp_error) *err = lp_file_read(path, MAX_SOURCE_SIZE, text);
	size_t kept = 0;

	lp_md5(text->data, text->size, checksum);
	for (size_t i = 0; i < text->size; i++)
		if (text->data[i] != '\r')
			text->data[kept++] = text->data[i];
	text->size = kept;
	return !err;
}

/* clang records a checksum. gcc does not, which leaves the build's own copy, and the time. */
void dap_remark_on_source(const struct dap_source *source, const char *editors_path, struct lp_text *out)
{
	const uint8_t *recorded = lp_index_file_checksum(source->target->index, source->compiled_path);
	LP_SCOPED(lp_text) edited = { 0 }, built = { 0 };
	uint8_t as_it_is[LP_MD5_SIZE], other[LP_MD5_SIZE];
	bool differs;

	if (!read_source(editors_path, &edited, as_it_is))
		return; /* it is on the editor's machine */
	if (recorded) {
		lp_md5(edited.data, edited.size, other);
		differs = memcmp(recorded, as_it_is, LP_MD5_SIZE) != 0 && memcmp(recorded, other, LP_MD5_SIZE) != 0;
	} else if (!is_newer(source->compiled_path, source->target) &&
		   read_source(source->compiled_path, &built, other)) {
		differs = edited.size != built.size || (built.size && memcmp(edited.data, built.data, built.size) != 0);
	} else {
		if (is_newer(editors_path, source->target))
			lp_text_printf(out,
				       "this file is newer than %s, so it may differ from the one that was compiled",
				       lp_basename(source->target->name));
		return;
	}
	if (differs)
		lp_text_printf(out, "this file differs from the %s that was compiled, so the line may be another",
			       source->compiled_path);
}

static struct lp_error *list_lines(struct dap_adapter *adapter, const char *path, int first, int last,
				   struct lp_listing *listing)
{
	LP_SCOPED(lp_text) range = { 0 };
	struct dap_source source;

	LP_TRY(dap_find_source(adapter, path, &source));
	dap_escape_path(&range, source.compiled_path);
	lp_text_printf(&range, ":%d-%d", first, last);
	return lp_resolve_listing(source.target, lp_text_string(&range), &adapter->options.resolve, listing);
}

struct lp_error *dap_list_locations(struct dap_adapter *adapter, const json_t *arguments, struct lp_text *body)
{
	LP_SCOPED(lp_listing) listing = { 0 };
	int first = -1, last = -1, shift = 1 - adapter->first_line;
	const char *path;

	LP_TRY(dap_get_source_path(arguments, &path));
	LP_TRY(dap_get_number(arguments, "line", &first) ?: dap_get_number(arguments, "endLine", &last));
	if (first < 0)
		return lp_error_new(LP_USAGE, "the \"line\" is missing");
	if (adapter->session) /* what cannot be listed has no locations, and a point there says why */
		lp_error_free(list_lines(adapter, path, first + shift, (last < 0 ? first : last) + shift, &listing));
	lp_json_open_array(body, "breakpoints");
	LP_EACH(line, &listing.lines) {
		if (!line->site_count)
			continue;
		lp_json_open_object(body, NULL);
		lp_json_signed(body, "line", (int64_t)line->line - shift);
		lp_json_close_object(body);
	}
	lp_json_close_array(body);
	return NULL;
}
