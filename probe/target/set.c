/* The targets of one command, each opened once. */
#include "internal/probe/request.h"

static void write_key(struct lp_text *key, const struct lp_target_request *request)
{
	lp_write_uleb(key, request->kind);
	lp_write_uleb(key, request->must_be_live);
	lp_write_sleb(key, request->namespace_pid);
	lp_write_string(key, request->path);
	lp_write_string(key, request->vmlinux);
	lp_write_string(key, request->name);
}

struct lp_error *lp_targets_open(struct lp_targets *targets, const struct lp_target_request *request,
				 struct lp_target **ret)
{
	LP_SCOPED(lp_text) key = { 0 };

	write_key(&key, request);
	targets->by_request.value_size = sizeof(struct lp_target *);
	struct lp_target **target = lp_map_insert(&targets->by_request, key.data, key.size, NULL);
	LP_SCOPED(lp_error) *change = *target ? lp_target_check_unchanged(*target) : NULL;

	if (change)
		LP_PUSH(&targets->outdated, LP_TAKE(*target));
	if (!*target)
		LP_TRY(lp_target_open(request, target));
	*ret = *target;
	return NULL;
}

void lp_targets_release(struct lp_targets *targets)
{
	LP_EACH(value, &targets->by_request.values)
		lp_target_free(*(struct lp_target **)*value);
	LP_EACH(target, &targets->outdated)
		lp_target_free(*target);
	LP_RELEASE(&targets->outdated);
	lp_map_release(&targets->by_request);
}
