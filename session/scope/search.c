/* Choosing the file that a spec is about. */
#include "../state.h"

#include "internal/base/file.h"
#include "internal/base/string.h"

#include <sys/stat.h>
#include <unistd.h>

enum { MAX_NAMES_IN_HINT = 8 };

static struct lp_error *open_target(struct lp_session *session, struct lp_target_request request,
				    struct lp_target **ret)
{
	request.must_be_live = true;
	request.notices = session->options.notices;
	return lp_targets_open(&session->targets, &request, ret);
}

static struct lp_target_request request_for(const struct lp_scope_file *file)
{
	return (struct lp_target_request){ .kind = LP_TARGET_FILE,
					   .path = file->path,
					   .name = file->pid ? file->name : NULL,
					   .namespace_pid = file->pid };
}

static bool shares_our_root(int pid)
{
	LP_SCOPED_FREE char *root = lp_format("/proc/%d/root", pid), *mounts = lp_format("/proc/%d/ns/mnt", pid);
	const char *pairs[][2] = { { root, "/" }, { mounts, "/proc/self/ns/mnt" } };

	for (size_t i = 0; i < LP_COUNT(pairs); i++) {
		struct stat theirs, ours;

		if (stat(pairs[i][0], &theirs) < 0 || stat(pairs[i][1], &ours) < 0 || theirs.st_ino != ours.st_ino ||
		    theirs.st_dev != ours.st_dev)
			return false;
	}
	return true;
}

/* "libc.so.6", "libc.so" and "libc" all name /lib/libc.so.6. */
static bool is_short_name(const char *wanted, const char *path)
{
	const char *name = lp_basename(path);
	size_t length = strlen(wanted);

	return strncmp(name, wanted, length) == 0 && (!name[length] || lp_starts_with(name + length, ".so") ||
						      (name[length] == '.' && strstr(wanted, ".so")));
}

/* As realpath(), but the file itself may be gone. */
static char *absolute_path(const char *path)
{
	char *whole = realpath(path, NULL);
	LP_SCOPED_FREE char *folder = lp_format("%.*s.", (int)(lp_basename(path) - path), path);
	LP_SCOPED_FREE char *real_folder = realpath(folder, NULL);

	return whole ?: real_folder ? lp_format("%s/%s", real_folder, lp_basename(path)) : lp_strdup(path);
}

/* -x means the file that the scope runs under that name, which need not be the one that we see there now. */
static struct lp_error *find_in_scope(struct lp_session *session, struct lp_target_request *request)
{
	int pid = session->pids.count ? session->pids.items[0] : 0;
	bool is_foreign = pid && !shares_our_root(pid) && !lp_starts_with(request->path, "/proc/");
	bool is_bare = !strchr(request->path, '/') && (is_foreign || access(request->path, F_OK) < 0);
	LP_SCOPED_FREE char *wanted = is_foreign ? lp_strdup(request->path) : absolute_path(request->path);
	const struct lp_scope_file *file;

	if (is_foreign)
		request->namespace_pid = pid;
	for (size_t i = 0; pid || is_bare; i++) {
		LP_TRY(lp_scope_file_at(&session->files, i, &file));
		if (!file)
			break;
		if (strcmp(wanted, file->name) == 0 || (is_bare && is_short_name(request->path, file->name))) {
			*request = request_for(file);
			break;
		}
	}
	return NULL;
}

struct lp_error *lp_session_open_loaded(struct lp_loaded_files *files, size_t index, struct lp_target **ret)
{
	struct lp_session *session = (struct lp_session *)files;
	const struct lp_scope_file *file;

	*ret = NULL;
	LP_TRY(lp_scope_file_at(&session->files, index, &file));
	return file ? open_target(session, request_for(file), ret) : NULL;
}

static struct lp_error *say_where_else(const struct lp_scope_files *files, struct lp_error *err)
{
	LP_SCOPED(lp_text) names = { 0 };

	for (size_t i = 1; i < files->found.count && i <= MAX_NAMES_IN_HINT; i++)
		lp_text_printf(&names, "%s%s", i > 1 ? ", " : "", lp_basename(files->found.items[i]->name));
	if (files->found.count > MAX_NAMES_IN_HINT + 1)
		lp_text_printf(&names, " and %zu more", files->found.count - MAX_NAMES_IN_HINT - 1);
	if (names.size)
		err = lp_error_hint(err, "its libraries have no match either: %s", lp_text_string(&names));
	return lp_error_hint(
		err, "for another program or a library that is loaded later use -x FILE; for the kernel, --kernel");
}

static struct lp_error *open_next(struct lp_target_search *search)
{
	struct lp_session *session = search->session;
	struct lp_target_request named = search->request->target;
	const struct lp_scope_file *file = NULL;

	if (search->request->has_target) {
		if (named.kind == LP_TARGET_FILE && !named.namespace_pid)
			LP_TRY(find_in_scope(session, &named));
		return open_target(session, named, &search->target);
	}
	struct lp_error *err = lp_scope_file_at(&session->files, search->tried, &file);

	session->summary.command_cannot_run = err && !session->pids.count;
	search->is_settled = !file;
	LP_TRY(err);
	if (file)
		return open_target(session, request_for(file), &search->target);
	if (search->first_miss)
		return say_where_else(&session->files, LP_TAKE(search->first_miss));
	return lp_error_hint(
		lp_error_new(LP_USAGE, "there is no program in which to look for '%s'", search->request->text),
		"name one with -x FILE, or the kernel with --kernel; a command goes after --");
}

static bool goes_on(const struct lp_target_search *search)
{
	return search->failure && !search->is_settled && !search->request->has_target &&
	       (search->failure->cause == LP_NOT_FOUND || search->failure->cause == LP_NO_DEBUG);
}

bool lp_search_next(struct lp_target_search *search)
{
	while (!search->tried || goes_on(search)) {
		search->first_miss = lp_error_first(search->first_miss, search->failure);
		search->failure = open_next(search);
		search->tried++;
		if (!search->failure)
			return true;
	}
	lp_error_free(LP_TAKE(search->first_miss));
	return false;
}

struct lp_error *lp_session_list_lines(struct lp_session *session, const struct lp_spec_request *request,
				       const struct lp_resolve_options *options, struct lp_listing *listing,
				       struct lp_target **target)
{
	struct lp_target_search search = { session, .request = request };

	while (lp_search_next(&search)) {
		lp_listing_release(listing);
		search.failure = lp_resolve_listing(search.target, request->text, options, listing);
	}
	*target = search.target;
	return search.failure;
}
