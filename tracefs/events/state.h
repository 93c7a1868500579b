/* The open tracefs, shared by the files of this folder. */
#pragma once

#include "internal/tracefs/events.h"

struct lp_tracefs {
	const char *folder;
	int control_fds[2]; /* by lp_probe_kind; -1 until the first write */
};

static inline const char *control_file(enum lp_probe_kind kind)
{
	return kind == LP_UPROBE ? "uprobe_events" : "kprobe_events";
}

/* Adds what to do about it to an error of missing privilege. */
struct lp_error *lp_tracefs_explain_privilege(struct lp_error *err);
