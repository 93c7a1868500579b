/* From where a site is meant to go to the instruction that gets the breakpoint. */
#include "../points/folded.h"
#include "stand_ins.h"
#include "internal/dwarf/cfi.h"
#include "internal/dwarf/symbols.h"

static bool is_movable(const struct lp_place *place)
{
	return place->kind != LP_SITE_ADDRESS && place->kind != LP_SITE_MARK;
}

static struct lp_error *refusal_at(struct lp_resolver *resolver, uint64_t address, const char *reason)
{
	LP_SCOPED_FREE char *where = lp_describe_address(resolver, address);

	return lp_error_at(LP_REFUSED, resolver->point->column, "no probe can go at %s: it is %s", where, reason);
}

static bool can_be_guarded(struct lp_resolver *resolver, const struct lp_site *site)
{
	LP_SCOPED(lp_guard) guard = { 0 };
	LP_SCOPED(lp_error) *err = lp_resolve_guard(resolver->target, site, &guard);

	LP_EACH(watch, &guard.raises)
		if (watch->link_address == site->link_address)
			return false;
	return !err && lp_binary_cfi_at(resolver->binary, site->link_address);
}

/* Padding leads into a block that other paths enter too. The site goes there, and a guard tells the paths apart. */
static bool steer_into_join(struct lp_resolver *resolver, const struct lp_place *place, const struct lp_graph *graph,
			    const struct lp_node *node, struct lp_site *site)
{
	while (lp_may_cross(&node->instruction, LP_ACROSS_UNSEEN) && lp_neighbour(graph, node, true))
		node++;
	if (!lp_may_cross(&node->instruction, LP_ACROSS_UNSEEN) || node->successors.count != 1 || node + 1 == graph->entry)
		return false;

	const struct lp_node *join = node + 1;
	const struct lp_node *probed = lp_code_refusal(resolver->code, &join->instruction)
					       ? lp_find_stand_in(resolver->code, graph, join, true, LP_ACROSS_UNSEEN)
					       : join;
	struct lp_site steered = *site;

	if (!probed)
		return false;
	steered.link_address = probed->instruction.address;
	steered.function_entry = place->body->entry;
	steered.join = (struct lp_join){ join->instruction.address, &node->instruction.address, 1 };
	if (!resolver->options->is_for_totals && !can_be_guarded(resolver, &steered))
		return false;
	*site = steered;
	return true;
}

/* A line is not given up for a fault that only other kernels have. */
static bool is_last_resort(const struct lp_resolver *resolver, const struct lp_instruction *instruction)
{
	return resolver->target->kind == LP_TARGET_FILE && !lp_hazard_is_in_kernel(instruction->uprobe_hazard);
}

void lp_unsteer_site(struct lp_resolver *resolver, struct lp_site *site)
{
	struct lp_instruction instruction;

	lp_code_decode(resolver->code, site->value_address, &instruction);

	const char *reason = lp_code_refusal(resolver->code, &instruction);

	if (reason && !is_last_resort(resolver, &instruction)) {
		lp_refuse(resolver, refusal_at(resolver, site->value_address, reason));
		return;
	}
	site->link_address = site->value_address;
	site->join = (struct lp_join){ 0 };
}

static struct lp_error *move_off(struct lp_resolver *resolver, const struct lp_place *place, const char *reason,
				 struct lp_site *site)
{
	const struct lp_graph *graph = lp_code_graph(resolver->code, place->body);
	const struct lp_node *node = lp_graph_at(graph, place->address);
	const struct lp_node *same = lp_find_either_way(resolver->code, graph, node, LP_ACROSS_UNSEEN);
	const struct lp_node *other =
		place->kind == LP_SITE_RETURN ? NULL : lp_find_either_way(resolver->code, graph, node, LP_ACROSS_ALL);

	if (same && place->kind != LP_SITE_ADDRESS) {
		site->link_address = same->instruction.address;
		return NULL;
	}
	if (other && is_movable(place) && resolver->options->reads_nothing) {
		site->link_address = site->value_address = other->instruction.address;
		site->view = LP_LAST_VIEW;
		site->is_at_entry = false;
		return NULL;
	}
	if (node && is_movable(place) && !place->stays_in_block && place->kind != LP_SITE_RETURN &&
	    steer_into_join(resolver, place, graph, node, site))
		return NULL;
	if (node && place->kind != LP_SITE_ADDRESS && is_last_resort(resolver, &node->instruction))
		return NULL;

	struct lp_error *err = refusal_at(resolver, place->address, reason);
	LP_SCOPED_FREE char *where = other ? lp_describe_address(resolver, other->instruction.address) : NULL;

	return where ? lp_error_hint(err, "%s runs just as often, though values may differ there", where)
		     : lp_error_hint(err, "try a line next to it");
}

/* The kernel takes a return probe only at a symbol, and DWARF may start the function after the nops that are there. */
static uint64_t before_padding(struct lp_resolver *resolver, uint64_t entry)
{
	const struct lp_symbol *symbol = lp_binary_symbol_at(resolver->binary, entry);

	return symbol && lp_code_past_padding(resolver->code, symbol->link_address) >= entry ? symbol->link_address
											     : entry;
}

static struct lp_error *choose_instruction(struct lp_resolver *resolver, const struct lp_place *place,
					   struct lp_site *site)
{
	const char *reason = lp_code_function_refusal(resolver->code, place->body, place->address);
	struct lp_instruction instruction;

	if (reason)
		return refusal_at(resolver, place->address, reason);
	LP_TRY(lp_check_folding(resolver, place->body));
	if (!lp_code_decode(resolver->code, place->address, &instruction))
		return refusal_at(resolver, place->address, "not an instruction that can be decoded");
	reason = lp_code_refusal(resolver->code, &instruction);
	if (reason)
		return move_off(resolver, place, reason, site);
	if (resolver->target->kind != LP_TARGET_FILE && place->kind == LP_SITE_RETURN)
		site->link_address = before_padding(resolver, place->address);
	if (resolver->target->kind == LP_TARGET_FILE && instruction.is_inert && !instruction.is_emulated &&
	    is_movable(place)) {
		const struct lp_graph *graph = lp_code_graph(resolver->code, place->body);
		const struct lp_node *cheaper =
			lp_find_stand_in(resolver->code, graph, lp_graph_at(graph, place->address), true, LP_ACROSS_INERT);

		site->link_address = cheaper ? cheaper->instruction.address : place->address;
	}
	return NULL;
}

struct lp_site *lp_add_site(struct lp_resolver *resolver, const struct lp_place *place)
{
	return lp_add_site_on(resolver, place, place->address);
}

struct lp_site *lp_add_site_on(struct lp_resolver *resolver, const struct lp_place *place, uint64_t instruction)
{
	struct lp_place stand_in = *place;
	struct lp_site site = { .kind = place->kind,
				.link_address = instruction,
				.value_address = place->address,
				.view = place->view,
				.is_at_entry = place->is_at_entry };

	stand_in.address = instruction;
	stand_in.stays_in_block |= instruction != place->address;

	struct lp_error *err = choose_instruction(resolver, &stand_in, &site);

	if (err) {
		lp_refuse(resolver, err);
		return NULL;
	}
	if (place->is_at_entry || lp_site_kind_is_return(place->kind)) {
		enum lp_symbol_role role = lp_body_role(resolver, place->body);

		site.is_clone = role == LP_ROLE_CLONE || role == LP_ROLE_PART;
	}
	lp_site_locate(resolver->index, place->body, place->owner, place->position, &resolver->sites->arena, &site);
	return LP_PUSH(resolver->sites, site);
}
