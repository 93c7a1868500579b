/*
 * FUNC%return: the kernel's return probe where it is safe and exact, and otherwise the function's exits. A tail call
 * is no exit yet. It gets the return probe if its callee can bear that, or is followed to the callee's exits, or else
 * is caught where it lands in its caller.
 */
#include "returns.h"
#include "internal/base/string.h"
#include "internal/dwarf/blocks.h"
#include "internal/dwarf/cfi.h"
#include "internal/dwarf/symbols.h"

enum { MAX_TAIL_CALLEES = 16 };

/* A jump can end the function only once its frame is gone. */
static bool has_no_frame(struct lp_resolver *resolver, uint64_t address)
{
	const struct lp_cfi_row *row = lp_binary_cfi_at(resolver->binary, address);
	const struct lp_arch *arch = resolver->target->arch;

	return !row || (row->cfa.kind == LP_CFI_REGISTER && row->cfa.base_register == arch->stack_pointer &&
			row->cfa.offset == arch->call_push_size);
}

static bool is_tail_call(struct lp_resolver *resolver, const struct lp_node *node)
{
	const struct lp_instruction *instruction = &node->instruction;
	bool leaves = instruction->flow == LP_FLOW_INDIRECT_JUMP
			      ? !node->successors.count
			      : instruction->flow != LP_FLOW_CALL && node->leads_outside;

	return leaves && has_no_frame(resolver, instruction->address);
}

/* A switch whose table could not be read looks like a tail call, if its function has no frame. */
static bool may_hide_switch(struct lp_resolver *resolver, const struct lp_body *body)
{
	const struct lp_blocks *blocks = lp_code_blocks(resolver->code, body);

	return blocks->graph->has_unknown_jumps &&
	       LP_ANY(block, blocks,
		      block->is_root && block != blocks->entry && block->first->instruction.flow != LP_FLOW_TRAP &&
			      has_no_frame(resolver, block->first->instruction.address));
}

/* What the returns of one name have in common. */
struct returns {
	struct lp_resolver *resolver;
	const struct lp_named_function *function;
	struct lp_stack_habits habits;
	struct lp_bodies parts; /* that have their exits already */
	bool may_be_too_deep, may_end_early;
};

/* The ways in which a call of one copy ends. */
struct function_exits {
	struct returns *returns;
	struct lp_resolver *resolver;
	const struct lp_body *body;
	struct lp_routine *owner;
	struct lp_bodies callees;
	LP_VECTOR(struct lp_tail_watch) watches;
	struct lp_tail_watches *kept_watches;
	struct lp_place tail_call; /* the copy's own, which stands for the exits of its callees */
	bool needs_landings;
};

static bool add_new(struct lp_bodies *bodies, const struct lp_body *body)
{
	if (LP_CONTAINS(bodies, body))
		return false;
	LP_PUSH(bodies, body);
	return true;
}

static bool is_part_of(struct lp_resolver *resolver, const struct lp_body *part, const struct lp_body *body)
{
	const struct lp_symbol *of_part = lp_binary_symbol_at(resolver->binary, part->entry);
	const struct lp_symbol *of_body = lp_binary_symbol_at(resolver->binary, body->entry);
	size_t length = of_part ? lp_clone_stem_length(of_part->name) : 0;

	return of_part && of_body && length == lp_clone_stem_length(of_body->name) &&
	       !strncmp(of_part->name, of_body->name, length);
}

/* A jump to the .part of the same function is no exit: the part's are. */
static const struct lp_body *part_at(struct function_exits *exits, uint64_t address)
{
	LP_EACH(copy, &exits->returns->function->copies)
		if (!lp_copy_is_inlined(copy) && copy->entry == address &&
		    !lp_copy_starts_call(exits->resolver, copy) && is_part_of(exits->resolver, copy->body, exits->body))
			return copy->body;
	return NULL;
}

static struct lp_place exit_place(const struct function_exits *exits, enum lp_site_kind kind,
				  const struct lp_body *body, uint64_t address)
{
	struct lp_place place = lp_host_place_at(kind, body, address);

	if (exits->owner != exits->body->routine) {
		place.owner = exits->owner;
		place.position = lp_routine_definition(exits->owner);
	}
	place.stays_in_block = true;
	return place;
}

static void add_exit(struct function_exits *exits, enum lp_site_kind kind, const struct lp_body *body, uint64_t address,
		     bool is_in_callee)
{
	struct lp_place place = is_in_callee ? exits->tail_call : exit_place(exits, kind, body, address);

	place.kind = kind;

	struct lp_site *site = lp_add_site(exits->resolver, &place);

	if (!site)
		return;
	site->is_inlined = false;
	if (is_in_callee) {
		site->link_address = address;
		site->tail_watches = exits->kept_watches;
	}
}

static void add_watch(struct function_exits *exits, enum lp_tail_step step, const struct lp_body *body,
		      uint64_t address)
{
	struct lp_arena *arena = &exits->resolver->sites->arena;
	struct lp_site *site = LP_ARENA_NEW(arena, struct lp_site);

	/* At each of them the frame is gone, or not yet made. */
	*site = (struct lp_site){ .kind = LP_SITE_ADDRESS,
				  .link_address = address,
				  .value_address = address,
				  .view = LP_LAST_VIEW,
				  .is_at_entry = true };
	lp_site_locate(exits->resolver->index, body, body->routine, (struct lp_position){ 0 }, arena, site);
	LP_PUSH(&exits->watches, { step, site });
}

/* Every exit needs a probe, and the watch at the entry an instruction of its own that runs once. */
static bool can_follow_into(struct function_exits *exits, const struct lp_body *callee)
{
	struct lp_code *code = exits->resolver->code;
	const struct lp_graph *graph = lp_code_graph(code, callee);

	if (callee->entry == exits->body->entry || !graph->entry || graph->entry->is_jumped_to ||
	    lp_code_refusal(code, &graph->entry->instruction) ||
	    lp_code_function_refusal(code, callee, callee->entry) || graph->entry->instruction.flow == LP_FLOW_RETURN ||
	    is_tail_call(exits->resolver, graph->entry) || lp_first_undecoded(graph, callee) ||
	    may_hide_switch(exits->resolver, callee))
		return false;
	LP_EACH(node, graph) {
		bool jumps_out = is_tail_call(exits->resolver, node);

		if (node->instruction.loads_stack_pointer || (jumps_out && node->instruction.flow == LP_FLOW_BRANCH) ||
		    ((jumps_out || node->instruction.flow == LP_FLOW_RETURN) &&
		     lp_code_refusal(code, &node->instruction)))
			return false;
	}
	return true;
}

/* The function that a jump leads to, past those that only jump on. NULL if it is not known. */
static const struct lp_body *tail_callee(struct lp_resolver *resolver, const struct lp_instruction *jump)
{
	const struct lp_body *callee = NULL;

	for (size_t i = 0; i < MAX_TAIL_CALLEES && jump->target; i++) {
		const char *import = lp_import_called_by(resolver->binary, jump);

		callee = import ? lp_body_bound_to(resolver, import) : lp_index_body_at(resolver->index, jump->target);
		if (!callee || (!import && callee->entry != jump->target))
			return NULL;

		const struct lp_node *entry = lp_code_graph(resolver->code, callee)->entry;

		if (!entry || entry->instruction.flow != LP_FLOW_JUMP || !is_tail_call(resolver, entry))
			break;
		jump = &entry->instruction;
	}
	return callee;
}

static void add_exits_of(struct function_exits *exits, const struct lp_body *body, bool is_callee);

static bool follow_tail_call(struct function_exits *exits, const struct lp_body *body, const struct lp_node *jump,
			     bool is_in_callee)
{
	struct lp_resolver *resolver = exits->resolver;
	const struct lp_body *callee =
		resolver->options->loaded_files ? tail_callee(resolver, &jump->instruction) : NULL;
	bool is_branch = jump->instruction.flow == LP_FLOW_BRANCH;

	if (!callee || exits->callees.count >= MAX_TAIL_CALLEES ||
	    lp_code_refusal(resolver->code, &jump->instruction) || !can_follow_into(exits, callee))
		return false;
	if (is_branch && (!jump->successors.count || lp_code_refusal(resolver->code, &jump[1].instruction)))
		return false;
	if (!is_in_callee)
		exits->tail_call = exit_place(exits, LP_SITE_EXIT, body, jump->instruction.address);
	add_watch(exits, is_in_callee ? LP_TAIL_PASS_ON : LP_TAIL_LEAVE, body, jump->instruction.address);
	if (is_branch)
		add_watch(exits, LP_TAIL_STAY, body, jump[1].instruction.address);
	if (add_new(&exits->callees, callee)) {
		add_watch(exits, LP_TAIL_ARRIVE, callee, callee->entry);
		add_exits_of(exits, callee, true);
	}
	return true;
}

static void refuse_exit(struct lp_resolver *resolver, uint64_t address, const char *what)
{
	LP_SCOPED_FREE char *where = lp_describe_address(resolver, address);

	lp_refuse(resolver, lp_error_at(LP_REFUSED, resolver->point->column, "%s is %s", where, what));
}

static void add_tail_call(struct function_exits *exits, const struct lp_body *body, const struct lp_node *node,
			  bool is_in_callee)
{
	struct returns *returns = exits->returns;
	const struct lp_instruction *jump = &node->instruction;
	enum lp_trampoline_fit fit = jump->flow == LP_FLOW_BRANCH || lp_code_refusal(exits->resolver->code, jump)
					     ? LP_TRAMPOLINE_UNFIT
					     : lp_trampoline_fit(exits->resolver, returns->habits, exits->body, jump);

	if (fit != LP_TRAMPOLINE_FITS && follow_tail_call(exits, body, node, is_in_callee))
		return;
	if (jump->flow == LP_FLOW_BRANCH) {
		refuse_exit(exits->resolver, jump->address,
			    "a conditional tail call, where a return cannot be told from going on");
	} else if (!jump->target && !jump->reference && may_hide_switch(exits->resolver, body)) {
		refuse_exit(exits->resolver, jump->address, "a jump that may be a tail call or a switch");
	} else {
		add_exit(exits, fit == LP_TRAMPOLINE_UNFIT ? LP_SITE_TAIL_CALL : LP_SITE_RETURN, body, jump->address,
			 is_in_callee);
		returns->may_end_early |= fit == LP_TRAMPOLINE_UNFIT;
		returns->may_be_too_deep |= fit == LP_TRAMPOLINE_FITS_UNLESS_DEEP;
	}
	exits->needs_landings |= fit != LP_TRAMPOLINE_FITS;
}

static void add_exits_of(struct function_exits *exits, const struct lp_body *body, bool is_callee)
{
	struct lp_resolver *resolver = exits->resolver;
	const struct lp_graph *graph = lp_code_graph(resolver->code, body);
	uint64_t undecoded = lp_first_undecoded(graph, body);

	if (undecoded)
		refuse_exit(resolver, undecoded,
			    "where the code that is known ends, so the exits after it are not known");
	LP_EACH(node, graph) {
		if (node->instruction.flow == LP_FLOW_RETURN)
			add_exit(exits, LP_SITE_EXIT, body, node->instruction.address, is_callee);
		if (!is_tail_call(resolver, node))
			continue;

		const struct lp_body *part = is_callee ? NULL : part_at(exits, node->instruction.target);

		if (!part)
			add_tail_call(exits, body, node, is_callee);
		else if (add_new(&exits->returns->parts, part))
			add_exits_of(exits, part, false);
	}
}

/* The order of two hits at one address is not known. After a branch, the next jump says all that is needed. */
static void keep_watches(struct function_exits *exits)
{
	LP_SCOPED_FREE struct lp_addresses jumps = { 0 };

	LP_EACH(watch, &exits->watches)
		if (watch->step == LP_TAIL_LEAVE)
			LP_PUSH(&jumps, watch->site->link_address);
	LP_KEEP(watch, &exits->watches, watch->step != LP_TAIL_STAY || !LP_CONTAINS(&jumps, watch->site->link_address));
	*exits->kept_watches =
		(struct lp_tail_watches){ LP_ARENA_ITEMS(&exits->resolver->sites->arena, &exits->watches),
					  exits->watches.count };
}

static void add_exits(struct returns *returns, const struct lp_copy *copy)
{
	struct lp_resolver *resolver = returns->resolver;
	struct lp_sites *sites = resolver->sites;
	struct function_exits exits = { returns, resolver, copy->body,
					lp_copy_is_inlined(copy) ? copy->routine : copy->body->routine,
					.kept_watches = LP_ARENA_NEW(&sites->arena, struct lp_tail_watches) };
	size_t first = sites->count;

	add_exits_of(&exits, copy->body, false);
	keep_watches(&exits);
	if (exits.needs_landings && resolver->options->loaded_files && sites->count > first) {
		size_t end = sites->count;
		struct lp_landings landings = lp_add_landings(resolver, copy->body, sites->items[first]);

		for (size_t i = first; i < end; i++)
			sites->items[i].landings = landings;
	}
	LP_RELEASE(&exits.callees);
	LP_RELEASE(&exits.watches);
}

/* Where the program may unwind, the return probe has to be worth the proof that nothing crosses it. */
static bool takes_return_probe(struct returns *returns, const struct lp_body *body)
{
	struct lp_resolver *resolver = returns->resolver;
	const struct lp_graph *graph = lp_code_graph(resolver->code, body);

	if (resolver->target->kind != LP_TARGET_FILE)
		return true;
	if (returns->habits.may_unwind && !LP_ANY(node, graph, is_tail_call(resolver, node)))
		return false;

	enum lp_trampoline_fit fit = lp_trampoline_fit(resolver, returns->habits, body, NULL);

	if (fit != LP_TRAMPOLINE_FITS_UNLESS_DEEP || !may_hide_switch(resolver, body))
		return fit == LP_TRAMPOLINE_FITS;
	returns->may_be_too_deep = true;
	return true;
}

static void add_return_probe(struct lp_resolver *resolver, const struct lp_body *body)
{
	struct lp_place place = lp_body_entry(resolver, body, false);

	place.kind = LP_SITE_RETURN;
	lp_add_site(resolver, &place);
}

/* An interface calls a method of T through a generated one of *T, which does no more and has the same results. */
static bool is_in_go_wrapper(const struct returns *returns, const struct lp_copy *copy)
{
	struct lp_routine *host = copy->body->routine;

	if (!returns->habits.is_go || lp_routine_parent(copy->routine) != host)
		return false;

	const char *method = strrchr(lp_routine_name(copy->routine) ?: "", '.');
	const char *wrapper = strrchr(lp_routine_name(host) ?: "", '.');

	return method && wrapper && !strcmp(method, wrapper) && lp_routine_is_go_wrapper(host);
}

static struct lp_error *explain_no_returns(struct lp_resolver *resolver, size_t inlined_count)
{
	const struct lp_point *point = resolver->point;

	if (inlined_count)
		return lp_error_hint(lp_error_at(LP_NO_CODE, point->column,
						 "'%s' is always inlined, so it has no return", point->function),
				     "probe the line of its return statement; -L %s shows the lines", point->function);
	return lp_error_at(LP_NO_CODE, point->column, "'%s' never returns", point->function);
}

struct lp_error *lp_add_returns(struct lp_resolver *resolver, const struct lp_named_function *function)
{
	struct returns returns = { resolver, function, .habits = lp_stack_habits_of(resolver->binary) };
	size_t inlined_count = 0;

	LP_EACH(copy, &function->copies) {
		if (!lp_copy_starts_call(resolver, copy))
			continue;
		if (lp_copy_is_inlined(copy) && !is_in_go_wrapper(&returns, copy))
			inlined_count++;
		else if (takes_return_probe(&returns, copy->body))
			add_return_probe(resolver, copy->body);
		else
			add_exits(&returns, copy);
	}
	LP_RELEASE(&returns.parts);
	if (!resolver->sites->count && !resolver->refusal)
		return explain_no_returns(resolver, inlined_count);

	const char *name = resolver->point->function;
	const char *when = resolver->options->loaded_files ? "for a caller that could not be probed, " : "";

	if (returns.may_be_too_deep)
		lp_notice(
			resolver->notices, LP_NOTE,
			"%s can jump through a pointer: %sthe kernel drops the returns of such jumps more than 64 calls deep",
			name, when);
	if (returns.may_end_early)
		lp_notice(resolver->notices, LP_NOTE,
			  "%s can end in a tail call: %sthat hit comes before the callee runs, and has no result", name,
			  when);
	if (inlined_count && !resolver->options->no_inlines)
		lp_notice(
			resolver->notices, LP_WARNING,
			"%s is also inlined in %zu place%s, where it has no return to probe; a line of it covers those",
			resolver->point->function, inlined_count, lp_plural(inlined_count));
	return NULL;
}
