/*
 * $within(FUNC). Helpers keep one word in the kernel for each thread or goroutine, its mark: the frame of its outermost
 * call of FUNC, over the low bits of that call's return address. They send nothing.
 *
 * A hit is within the call if its own frame is no higher. Recursion needs no count, since only an exit at or above the
 * mark clears it. So do the functions by which exceptions, panics and longjmp() arrive, and a call that ended in some
 * other way shows when its return address is overwritten. An inlined copy has no frame, so each call that it makes
 * stands for it.
 */
#include "context.h"

#include "internal/base/string.h"
#include "internal/dwarf/symbols.h"

enum { TAG_BITS = 16, TAG_MASK = (1 << TAG_BITS) - 1, LARGEST_KERNEL_STACK = 1 << 16 };

enum watch_role {
	ENTERS,
	LEAVES, /* the frames up to its own are over */
	CALLS,
	RESUMES, /* after such a call */
	JUMPS,
};

struct watcher {
	struct lp_planner *planner;
	const struct lp_named_other *function;
	struct lp_target *file;
	struct lp_variables *variables; /* of that file */
};

static const struct lp_term *mark_of(const struct lp_scope *scope, const struct lp_named_other *function)
{
	/* The words that entries carry have the low numbers. */
	struct lp_term mark = { .kind = LP_TERM_CARRIED, .number = -function->number };

	mark.a = lp_scope_goroutine(scope) ?: lp_term_context(scope->arena, LP_CONTEXT_TASK);
	return lp_term_new(scope->arena, mark);
}

static const struct lp_term *raised(struct lp_arena *arena, const struct lp_term *frame)
{
	return lp_term_with(arena, LP_TERM_SHIFT_LEFT, frame, TAG_BITS);
}

static const struct lp_term *register_now(const struct lp_scope *scope, unsigned int number)
{
	return lp_term_new(scope->arena, (struct lp_term){ .kind = LP_TERM_REGISTER, .number = number });
}

/* The frame that a function would have if it were called from the site. */
static const struct lp_term *callee_frame(const struct lp_scope *scope)
{
	const struct lp_term *stack = register_now(scope, lp_context_of(scope)->target->arch->stack_pointer);
	const struct lp_term *top = lp_scope_stack_top(scope);

	return top ? lp_term_binary(scope->arena, LP_TERM_SUBTRACT, stack, top) : stack;
}

/* The kernel's return probes put their own address there, which is at the start of a page. */
static const struct lp_term *has_return_address(const struct lp_scope *scope, const struct lp_term *mark,
						unsigned int size)
{
	enum { PAGE_OFFSET_MASK = 0xfff };
	struct lp_arena *arena = scope->arena;
	const struct lp_term *frame = lp_term_with(arena, LP_TERM_SHIFT_RIGHT_SIGNED, mark, TAG_BITS);

	if (lp_scope_stack_top(scope))
		frame = lp_term_binary(arena, LP_TERM_ADD, frame, lp_scope_stack_top(scope));

	const struct lp_term *slot =
		lp_term_load(arena, lp_term_with(arena, LP_TERM_ADD, frame, -(uint64_t)size), size);
	const struct lp_term *change = lp_term_binary(arena, LP_TERM_BIT_XOR, slot, mark);
	const struct lp_term *is_same =
		lp_term_with(arena, LP_TERM_EQUAL, lp_term_with(arena, LP_TERM_BIT_AND, change, TAG_MASK), 0);
	const struct lp_term *is_probe = lp_term_binary(
		arena, LP_TERM_AND,
		lp_term_with(arena, LP_TERM_EQUAL, lp_term_with(arena, LP_TERM_BIT_AND, slot, PAGE_OFFSET_MASK), 0),
		lp_term_binary(arena, LP_TERM_LESS_UNSIGNED, lp_term_constant(arena, 0x7fULL << 40), slot));

	return lp_term_binary(arena, LP_TERM_OR, is_same, is_probe);
}

/* Whether the marked call is still under way, at that frame or above. It cannot fail. */
static const struct lp_term *is_open(const struct lp_scope *scope, const struct lp_named_other *function,
				     const struct lp_term *frame)
{
	struct lp_arena *arena = scope->arena;
	const struct lp_target *target = lp_context_of(scope)->target;
	const struct lp_term *mark = mark_of(scope, function);
	const struct lp_term *test = lp_term_binary(arena, LP_TERM_LESS_EQUAL_UNSIGNED, raised(arena, frame), mark);

	if (lp_target_is_in_kernel(target)) /* an interrupt has a stack of its own */
		test = lp_term_with(arena, LP_TERM_LESS_UNSIGNED,
				    lp_term_binary(arena, LP_TERM_SUBTRACT, mark, raised(arena, frame)),
				    (uint64_t)LARGEST_KERNEL_STACK << TAG_BITS);
	else if (target->arch->call_push_size)
		test = lp_term_binary(arena, LP_TERM_AND, test,
				      has_return_address(scope, mark, target->arch->call_push_size));
	return lp_term_with(arena, LP_TERM_OTHERWISE, test, false);
}

struct lp_error *lp_context_is_within(const struct lp_scope *scope, const struct lp_expression *within,
				      const struct lp_term **ret)
{
	const struct lp_term *frame = lp_scope_frame(scope);
	struct lp_named_other *function;
	bool has_watches = false;

	LP_TRY(lp_context_find(lp_context_of(scope), within->name, within->column, &function));
	*ret = lp_term_constant(scope->arena, true);
	for (size_t i = 0; i < scope->site->frames.count; i++)
		if (lp_other_is_named(function, scope->site->frames.items[i].function))
			return NULL;
	LP_EACH(file, &function->files)
		has_watches |= file->calls.has_own_frame || file->calls.count;
	function->is_watched |= has_watches;
	if (frame->kind == LP_TERM_UNKNOWN)
		frame = lp_term_with(scope->arena, LP_TERM_ADD, callee_frame(scope), 1);
	*ret = has_watches ? is_open(scope, function, frame) : lp_term_constant(scope->arena, false);
	return NULL;
}

/* The new mark. It fails where the old one is to stay. */
static const struct lp_term *new_mark(const struct lp_scope *scope, const struct lp_named_other *function,
				      enum watch_role role, uint64_t call_size)
{
	struct lp_arena *arena = scope->arena;
	const struct lp_term *frame = role == JUMPS  ? lp_scope_jump_target(scope)
				      : role < CALLS ? lp_scope_frame(scope)
						     : callee_frame(scope);

	if (role != ENTERS && role != CALLS) {
		const struct lp_term *limit = lp_term_with(arena, LP_TERM_BIT_OR, raised(arena, frame), TAG_MASK);

		return lp_term_require(
			arena, lp_term_binary(arena, LP_TERM_LESS_EQUAL_UNSIGNED, mark_of(scope, function), limit),
			lp_term_constant(arena, 0), "");
	}

	const struct lp_term *here = register_now(scope, lp_context_of(scope)->target->arch->program_counter);
	const struct lp_term *tag =
		role == CALLS ? lp_term_with(arena, LP_TERM_ADD, here, call_size) : lp_scope_return_address(scope);
	const struct lp_term *is_nested = is_open(scope, function, lp_term_with(arena, LP_TERM_ADD, frame, 1));

	return lp_term_require(arena, lp_term_with(arena, LP_TERM_EQUAL, is_nested, 0),
			       lp_term_binary(arena, LP_TERM_BIT_OR, raised(arena, frame),
					      lp_term_with(arena, LP_TERM_BIT_AND, tag, TAG_MASK)),
			       "");
}

static struct lp_error *add_watch(const struct watcher *watcher, const struct lp_site *found, enum watch_role role,
				  uint64_t call_size)
{
	struct lp_planner *planner = watcher->planner;
	struct lp_site site = *found;
	struct lp_scope scope = { .variables = watcher->variables,
				  .arena = planner->arena,
				  .site = found,
				  .surroundings = &planner->context->surroundings };
	struct lp_carry carry = { mark_of(&scope, watcher->function),
				  new_mark(&scope, watcher->function, role, call_size) };
	LP_SCOPED(lp_text) place = { 0 };
	struct lp_draft *draft;

	if (carry.value->kind == LP_TERM_UNKNOWN)
		return role == JUMPS ? NULL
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

static struct lp_error *watch_point(const struct watcher *watcher, struct lp_point point, enum watch_role role,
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

static struct lp_error *watch_address(const struct watcher *watcher, uint64_t link_address, enum watch_role role,
				      uint64_t call_size)
{
	return watch_point(watcher, (struct lp_point){ LP_POINT_ADDRESS, .number = link_address }, role, call_size);
}

static struct lp_error *watch_function(const struct watcher *watcher, const struct lp_made_calls *calls)
{
	struct lp_point point = watcher->function->spec->point;

	if (calls->has_own_frame) {
		LP_TRY(watch_point(watcher, point, ENTERS, 0));
		point.kind = LP_POINT_RETURN;
		LP_TRY(watch_point(watcher, point, LEAVES, 0));
	}
	LP_EACH(call, calls) {
		bool leads_to_call =
			call + 1 < calls->items + calls->count && call[1].link_address == call->return_address;

		if (call->is_inlined)
			LP_TRY(watch_address(watcher, call->link_address, CALLS,
					     call->return_address - call->link_address));
		if (call->is_inlined && call->comes_back && !leads_to_call)
			lp_error_free(watch_address(watcher, call->return_address, RESUMES, 0));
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
		bool is_new = false;

		if (symbol->kind == LP_SYMBOL_FUNCTION && (is_jump(symbol->name) || is_catch(symbol->name)))
			lp_map_insert(&seen, &symbol->link_address, sizeof(symbol->link_address), &is_new);
		if (is_new)
			lp_error_free(watch_address(watcher, symbol->link_address,
						    is_jump(symbol->name) ? JUMPS : LEAVES, 0));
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
