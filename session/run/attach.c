/* Opens the events on each thread of the scope, until a scan finds no new one. */
#include "attach.h"

#include "internal/base/system.h"

#include <errno.h>

/*
 * A thread or child that is born while we attach inherits the events only if its creator had them by then. Each pass
 * takes in one more generation of those that did not. A process that makes threads all the time never gives an empty
 * pass.
 */
enum { MAX_PASSES = 4 };

void lp_scope_processes(const struct lp_session *session, struct lp_pids *pids)
{
	LP_EACH(pid, &session->pids)
		LP_PUSH(pids, *pid);
	if (session->options.scope.system_wide)
		lp_processes_list(pids);
	else if (pids->count && !session->options.scope.no_children)
		lp_descendants_add(pids);
}

static struct lp_error *attach_to_new_threads(struct lp_recorder *recorder, int pid, struct lp_map *seen)
{
	LP_SCOPED_FREE struct lp_pids tids = { 0 };

	lp_threads_list(pid, &tids);
	LP_EACH(tid, &tids) {
		bool is_new;

		lp_map_insert(seen, tid, sizeof(*tid), &is_new);
		LP_SCOPED(lp_error) *err = is_new ? lp_recorder_add_thread(recorder, *tid) : NULL;

		if (err && err->system_errno != ESRCH)
			return lp_error_prefix(LP_TAKE(err), "process %d", pid);
	}
	return NULL;
}

static struct lp_error *attach_once(const struct lp_session *session, struct lp_recorder *recorder, struct lp_map *seen)
{
	LP_SCOPED_FREE struct lp_pids pids = { 0 };

	lp_scope_processes(session, &pids);
	for (size_t i = 0; i < pids.count; i++) {
		LP_SCOPED(lp_error) *err = attach_to_new_threads(recorder, pids.items[i], seen);

		if (!err)
			continue;
		if (i < session->pids.count)
			return LP_TAKE(err);
		if (err->cause != LP_PRIVILEGE)
			return lp_error_hint(LP_TAKE(err), "it is one of %zu children, which --no-inherit leaves out",
					     pids.count - session->pids.count);
		lp_notice(session->options.notices, LP_WARNING, "a child is left out: %s", err->message);
	}
	return NULL;
}

static struct lp_error *attach_to_processes(const struct lp_session *session, struct lp_recorder *recorder)
{
	LP_SCOPED(lp_map) seen = { 0 };

	for (int pass = 0; pass < MAX_PASSES; pass++) {
		size_t before = seen.values.count;

		LP_TRY(attach_once(session, recorder, &seen));
		if (seen.values.count == before)
			break;
		if (pass > 0)
			lp_recorder_expect_doubles(recorder);
	}
	return NULL;
}

struct lp_error *lp_attach_to_scope(const struct lp_session *session, struct lp_recorder *recorder, int command_pid)
{
	/* Each event takes a descriptor for each thread and CPU. The command, forked already, keeps its limit. */
	lp_allow_many_open_files();
	if (session->options.scope.system_wide)
		return lp_recorder_add_thread(recorder, LP_ALL_THREADS);
	if (lp_session_follows_command(session))
		return lp_recorder_add_thread(recorder, command_pid);
	return attach_to_processes(session, recorder);
}
