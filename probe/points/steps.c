/* Every line of a function, and of the functions that it calls. */
#include "internal/probe/steps.h"

#include "internal/base/map.h"
#include "internal/base/string.h"
#include "resolver.h"

enum { MAX_CALLEES = 2000 };

/* The copies of functions that a call may run, nearest first. */
struct step_reach {
	struct lp_resolver *resolver;
	const struct lp_named_function *root;
	struct lp_routines copies;
	struct lp_map seen;
};

static void add_copy(struct step_reach *reach, struct lp_routine *copy)
{
	if (lp_map_add(&reach->seen, &copy, sizeof(copy)) && copy->has_code && lp_routine_body(copy) &&
	    lp_routine_definition(copy).file)
		LP_PUSH(&reach->copies, copy);
}

/* Go's runtime switches stacks and goroutines under the program, and grows the stack in each prologue. */
static bool is_of_runtime(const struct lp_body *body)
{
	return lp_unit_habits(body->unit)->language == LP_LANGUAGE_GO &&
	       lp_starts_with(lp_routine_name(body->routine) ?: "", "runtime.");
}

static void add_callees(struct step_reach *reach, struct lp_routine *caller)
{
	struct lp_resolver *resolver = reach->resolver;
	const struct lp_body *body = lp_routine_body(caller);

	for (struct lp_routine *inner = caller + 1; inner <= caller + caller->descendant_count; inner++)
		if (inner->is_inlined && lp_routine_parent(inner) == caller)
			add_copy(reach, inner);
	LP_EACH(node, lp_code_graph(resolver->code, body)) {
		const struct lp_instruction *instruction = &node->instruction;

		if (!node->leads_outside || lp_body_innermost_at(body, instruction->address) != caller)
			continue;
		const struct lp_body *callee = lp_index_body_at(resolver->index, instruction->target);

		if (callee && callee->routine && !is_of_runtime(callee))
			add_copy(reach, callee->routine);
	}
}

/* The line of a function's name or of its opening brace stands for the entry, and is no step. */
static void add_lines(struct lp_resolver *resolver, const struct lp_source_range *range, const struct lp_body *only_in)
{
	LP_SCOPED_FREE struct lp_statements statements = { 0 };
	struct lp_sites *sites = resolver->sites;
	size_t first = sites->count;

	lp_source_range_statements(range, range->first_line, lp_source_range_last_line(range), &statements);
	LP_KEEP(statement, &statements, !only_in || statement->body == only_in);
	for (struct lp_statements rest = statements, line; lp_take_line(&rest, &line);)
		lp_add_line(resolver, range, line.items->row->line, &line);
	LP_KEEP(site, sites,
		site < sites->items + first ||
			(site->kind == LP_SITE_LINE && site->frames.items[0].line != range->first_line));
}

static void add_callee(struct lp_resolver *resolver, struct lp_routine *routine)
{
	LP_SCOPED(lp_named_function) function = { 0 };
	struct lp_position definition = lp_routine_definition(routine);
	struct lp_source_range range = { definition.file, lp_routine_name(routine), &function, definition.line,
					 .units = { &routine->unit, 1, 1 } };

	LP_PUSH(&function.copies, lp_copy_of(routine));
	LP_PUSH(&function.roots, lp_routine_root(routine));
	LP_PUSH(&function.routines, routine);
	lp_add_entries(resolver, &function);
	add_lines(resolver, &range, lp_routine_body(routine));
}

static struct lp_error *add_all_callees(struct step_reach *reach, unsigned int depth)
{
	LP_EACH(copy, &reach->root->copies)
		if (copy->routine && !(lp_copy_is_inlined(copy) && reach->resolver->options->no_inlines))
			add_copy(reach, copy->routine);
	size_t own_count = reach->copies.count, done = 0;

	for (unsigned int level = 0; level < depth && done < reach->copies.count; level++) {
		for (size_t end = reach->copies.count; done < end; done++)
			add_callees(reach, reach->copies.items[done]);
		if (reach->copies.count - own_count > MAX_CALLEES)
			return lp_error_hint(lp_error_at(LP_LIMIT, reach->resolver->point->column,
							 "at a depth of %u this calls more than %d functions",
							 level + 1, MAX_CALLEES),
					     "give a smaller --depth, or start from a function further in");
	}
	for (size_t i = own_count; i < reach->copies.count; i++)
		add_callee(reach->resolver, reach->copies.items[i]);
	return NULL;
}

/* An entry and the first line are two sites, though they are at one place. */
static int by_running_order(const void *first, const void *second)
{
	const struct lp_site *a = first, *b = second;
	bool a_enters = a->kind == LP_SITE_ENTRY, b_enters = b->kind == LP_SITE_ENTRY;

	return LP_COMPARE(a->link_address, b->link_address) ?: LP_COMPARE(b_enters && !b->is_inlined, a_enters && !a->is_inlined)
		?: LP_COMPARE(a->value_address, b->value_address) ?: LP_COMPARE(a->view, b->view)
		?: LP_COMPARE(a->frames.count, b->frames.count) ?: LP_COMPARE(b_enters, a_enters)
		?: LP_COMPARE(a->frames.items[0].line, b->frames.items[0].line);
}

struct lp_error *lp_resolve_steps(struct lp_target *target, const struct lp_point *point, unsigned int depth,
				  const struct lp_resolve_options *options, struct lp_sites *sites)
{
	LP_SCOPED(lp_resolver) resolver = { 0 };
	LP_SCOPED(lp_source_ranges) ranges = { 0 };

	if (!target->binary)
		return lp_target_needs_debug(target, "following a call's lines");
	LP_TRY(lp_resolver_start(&resolver, target, point, options, sites));
	LP_TRY(lp_find_source_ranges(&resolver, &ranges));
	LP_EACH(range, &ranges)
		add_lines(&resolver, range, NULL);
	if (!sites->count) { /* the whole function is on one line, which starts when it is entered */
		lp_add_entries(&resolver, &ranges.function);
		LP_EACH(site, sites)
			site->kind = LP_SITE_LINE;
	}

	struct step_reach reach = { &resolver, .root = &ranges.function };
	struct lp_error *err = add_all_callees(&reach, depth);

	LP_RELEASE(&reach.copies);
	lp_map_release(&reach.seen);
	LP_TRY(err);
	LP_SORT(sites, by_running_order);
	LP_DROP_REPEATS(site, last, sites, by_running_order(site, last) == 0);
	if (options->max_sites && sites->count > options->max_sites)
		return lp_error_at(LP_LIMIT, point->column, "this has %zu sites, and --max-probes allows %zu",
				   sites->count, options->max_sites);
	if (resolver.refusal)
		lp_notice(target->notices, LP_WARNING,
			  "%zu places cannot be probed, so their steps will be missing; the first: %s",
			  resolver.refused_count, resolver.refusal->message);
	return sites->count ? NULL
			    : lp_error_at(LP_NO_CODE, point->column, "%s has no line to follow", point->function);
}
