/* Places the helpers that keep the marks of $within(), as within.c has them. */
#include "context.h"

#include "internal/base/string.h"
#include "internal/dwarf/symbols.h"

struct watcher {
	struct lp_planner *planner;
	const struct lp_named_other *function;
	struct lp_target *file;
	struct lp_variables *variables; /* of that file */
};

static struct lp_error *add_watch(const struct watcher *watcher, const struct lp_site *found, enum lp_watch_role role,
				  uint64_t call_size)
{
	struct lp_planner *planner = watcher->planner;
	struct lp_site site = *found;
	struct lp_scope scope = { .variables = watcher->variables,
				  .arena = planner->arena,
				  .site = found,
				  .surroundings = &planner->context->surroundings };
	struct lp_carry carry = lp_watch_carry(&scope, watcher->function, role, call_size);
	LP_SCOPED(lp_text) place = { 0 };
	struct lp_draft *draft;

	if (carry.value->kind == LP_TERM_UNKNOWN)
		return role == LP_WATCH_JUMPS ? NULL
					      : lp_error_new(LP_UNAVAILABLE, "$within(%s) cannot follow its calls: %s",
							     watcher->function->text, carry.value->text);
	if (site.other_place || watcher->file != planner->target) {
		LP_TRY(lp_target_place(watcher->file, found, &place));
		site.other_place = lp_arena_strdup(planner->arena, lp_text_string(&place));
		site.other_file = site.other_file ?: watcher->file->binary;
	}
	site.tail_watches = NULL;
	site.landings.count = site.join.own_count = 0;
	LP_TRY(lp_planner_add_draft(planner, lp_site_keep(planner->arena, &site), &draft));
	draft->is_helper = draft->is_needed = true;
	draft->condition = lp_term_constant(planner->arena, false);
	LP_PUSH(&draft->carries, carry);
	return NULL;
}

static struct lp_error *watch_point(const struct watcher *watcher, struct lp_point point, enum lp_watch_role role,
				    uint64_t call_size)
{
	struct lp_resolve_options options = { .no_inlines = point.kind != LP_POINT_ADDRESS,
					      .loaded_files = watcher->planner->options->resolve.loaded_files };
	LP_SCOPED(lp_sites) sites = { 0 };
	LP_SCOPED(lp_error) *err = lp_resolve_point(watcher->file, &point, &options, &sites);

	if (err && (point.kind != LP_POINT_RETURN || err->cause != LP_NO_CODE)) /* it may never return */
		return lp_error_new(err->cause, "$within(%s) cannot follow its calls: %s", watcher->function->text,
				    err->message);
	LP_EACH(site, &sites)
		LP_TRY(add_watch(watcher, site, role, call_size));
	return NULL;
}

static struct lp_error *watch_address(const struct watcher *watcher, uint64_t link_address, enum lp_watch_role role,
				      uint64_t call_size)
{
	return watch_point(watcher, (struct lp_point){ LP_POINT_ADDRESS, .number = link_address }, role, call_size);
}

static struct lp_error *watch_function(const struct watcher *watcher, const struct lp_made_calls *calls)
{
	struct lp_point point = watcher->function->spec->point;

	if (calls->has_own_frame) {
		LP_TRY(watch_point(watcher, point, LP_WATCH_ENTERS, 0));
		point.kind = LP_POINT_RETURN;
		LP_TRY(watch_point(watcher, point, LP_WATCH_LEAVES, 0));
	}
	LP_EACH(call, calls) {
		bool leads_to_call =
			call + 1 < calls->items + calls->count && call[1].link_address == call->return_address;

		if (call->is_inlined)
			LP_TRY(watch_address(watcher, call->link_address, LP_WATCH_CALLS,
					     call->return_address - call->link_address));
		if (call->is_inlined && call->comes_back && !leads_to_call)
			lp_error_free(watch_address(watcher, call->return_address, LP_WATCH_RESUMES, 0));
	}
	return NULL;
}

static bool is_jump(const char *name)
{
	return strcmp(name, "longjmp") == 0 || strcmp(name, "siglongjmp") == 0 || strcmp(name, "_longjmp") == 0 ||
	       strcmp(name, "__longjmp_chk") == 0;
}

/* Whatever catches calls one of these first. */
static bool is_catch(const char *name)
{
	return strcmp(name, "__cxa_begin_catch") == 0 || strcmp(name, "runtime.deferreturn") == 0 ||
	       strstr(name, "__rust_panic_cleanup");
}

static struct lp_error *watch_unwinders(const struct watcher *watcher)
{
	LP_SCOPED(lp_map) seen = { 0 };

	LP_EACH(symbol, lp_binary_symbols(watcher->file->binary)) {
		if (symbol->kind == LP_SYMBOL_FUNCTION && (is_jump(symbol->name) || is_catch(symbol->name)) &&
		    lp_map_add(&seen, &symbol->link_address, sizeof(symbol->link_address)))
			lp_error_free(watch_address(watcher, symbol->link_address,
						    is_jump(symbol->name) ? LP_WATCH_JUMPS : LP_WATCH_LEAVES, 0));
	}
	return NULL;
}

/* Without calls, only for what ends them. */
static struct lp_error *watch_file(struct lp_planner *planner, const struct lp_named_other *function,
				   struct lp_target *file, const struct lp_made_calls *calls)
{
	LP_SCOPED(lp_variables) *variables =
		lp_variables_new(file->arch, file->binary, file->index, file->code, planner->arena);
	struct watcher watcher = { planner, function, file, variables };

	return calls ? watch_function(&watcher, calls) : watch_unwinders(&watcher);
}

struct lp_error *lp_planner_add_watches(struct lp_planner *planner)
{
	LP_EACH(function, &planner->context->others) {
		struct lp_target *loaded;

		if (!(*function)->is_watched || !planner->backend->runs_programs)
			continue;
		LP_EACH(file, &(*function)->files)
			LP_TRY(watch_file(planner, *function, file->target, &file->calls));
		for (size_t i = 0; (loaded = lp_context_loaded_file(planner->context, i)); i++)
			LP_TRY(watch_file(planner, *function, loaded, NULL));
	}
	return NULL;
}
