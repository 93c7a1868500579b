/* Opens the events on each thread of the scope, until a scan finds no new one. */
#include "attach.h"

#include "internal/base/system.h"

void lp_scope_processes(const struct lp_session *session, struct lp_pids *pids)
{
	LP_APPEND(pids, &session->pids);
	if (session->options.scope.system_wide)
		lp_processes_list(pids);
	else if (pids->count && !session->options.scope.no_children)
		lp_descendants_add(pids);
}

static struct lp_error *attach_to_threads(struct lp_recorder *recorder, int pid)
{
	LP_SCOPED_FREE struct lp_pids tids = { 0 };

	lp_threads_list(pid, &tids);
	LP_EACH(tid, &tids)
		LP_TRY(lp_error_prefix(lp_recorder_add_thread(recorder, *tid), "process %d", pid));
	return NULL;
}

static struct lp_error *attach_once(const struct lp_session *session, struct lp_recorder *recorder)
{
	LP_SCOPED_FREE struct lp_pids pids = { 0 };

	lp_scope_processes(session, &pids);
	for (size_t i = 0; i < pids.count; i++) {
		LP_SCOPED(lp_error) *err = attach_to_threads(recorder, pids.items[i]);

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

struct lp_error *lp_attach_to_scope(const struct lp_session *session, struct lp_recorder *recorder, int command_pid)
{
	/* Each event takes a descriptor for each thread and CPU. The command, forked already, keeps its limit. */
	lp_allow_many_open_files();
	if (session->options.scope.system_wide)
		return lp_recorder_add_thread(recorder, LP_ALL_THREADS);
	if (lp_session_follows_command(session))
		return lp_recorder_add_thread(recorder, command_pid);
	do
		LP_TRY(attach_once(session, recorder));
	while (lp_recorder_needs_another_pass(recorder));
	return NULL;
}
