/* From where a site is meant to go to the instruction that gets the breakpoint. */
#include "placing.h"
#include "internal/dwarf/symbols.h"

struct lp_place lp_place_at(enum lp_site_kind kind, const struct lp_body *body, uint64_t address)
{
	return (struct lp_place){ .kind = kind,
				  .body = body,
				  .owner = lp_body_innermost_at(body, address),
				  .position = lp_position_at(body, address),
				  .address = address,
				  .view = LP_LAST_VIEW,
				  .is_at_entry = address == body->entry };
}

struct lp_place lp_host_place_at(enum lp_site_kind kind, const struct lp_body *body, uint64_t address)
{
	struct lp_place place = lp_place_at(kind, body, address);

	for (; place.owner != body->routine; place.owner = lp_routine_parent(place.owner))
		place.position = lp_routine_call(place.owner);
	return place;
}

char *lp_describe_address(struct lp_resolver *resolver, uint64_t address)
{
	const struct lp_symbol *symbol = lp_binary_symbol_at(resolver->binary, address);

	if (!symbol)
		return lp_format("0x%llx", (unsigned long long)address);

	LP_SCOPED_FREE char *demangled = lp_demangle(symbol->name, false);

	return lp_format("%s+%llu", demangled ?: symbol->name, (unsigned long long)(address - symbol->link_address));
}

void lp_refuse(struct lp_resolver *resolver, struct lp_error *err)
{
	resolver->refused_count++;
	if (resolver->refusal)
		lp_error_free(err);
	else
		resolver->refusal = err;
}

static bool is_movable(const struct lp_place *place)
{
	return place->kind != LP_SITE_ADDRESS && place->kind != LP_SITE_MARK;
}

static struct lp_error *refusal_at(struct lp_resolver *resolver, uint64_t address, const char *reason)
{
	LP_SCOPED_FREE char *where = lp_describe_address(resolver, address);

	return lp_error_at(LP_REFUSED, resolver->point->column, "no probe can go at %s: it is %s", where, reason);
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
				 struct lp_candidate *candidate)
{
	struct lp_site *site = &candidate->site;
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
	if (is_movable(place) && place->kind != LP_SITE_RETURN)
		candidate->stuck = node;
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
					   struct lp_candidate *candidate)
{
	struct lp_site *site = &candidate->site;
	const char *reason = lp_code_function_refusal(resolver->code, place->body, place->address);
	struct lp_instruction instruction;

	if (reason)
		return refusal_at(resolver, place->address, reason);
	LP_TRY(lp_check_folding(resolver, place->body));
	if (!lp_code_decode(resolver->code, place->address, &instruction))
		return refusal_at(resolver, place->address, "not an instruction that can be decoded");
	reason = lp_code_refusal(resolver->code, &instruction);
	if (reason)
		return move_off(resolver, place, reason, candidate);
	if (resolver->target->kind != LP_TARGET_FILE && place->kind == LP_SITE_RETURN)
		site->link_address = before_padding(resolver, place->address);
	if (resolver->target->kind == LP_TARGET_FILE && instruction.is_inert && !instruction.is_emulated &&
	    is_movable(place)) {
		const struct lp_graph *graph = lp_code_graph(resolver->code, place->body);
		const struct lp_node *cheaper = lp_find_stand_in(
			resolver->code, graph, lp_graph_at(graph, place->address), true, LP_ACROSS_INERT);

		site->link_address = cheaper ? cheaper->instruction.address : place->address;
	}
	return NULL;
}

struct lp_candidate lp_try_place(struct lp_resolver *resolver, const struct lp_place *place, uint64_t instruction)
{
	struct lp_place stand_in = *place;
	struct lp_candidate candidate = { .site = { .kind = place->kind,
						    .link_address = instruction,
						    .value_address = place->address,
						    .view = place->view,
						    .is_at_entry = place->is_at_entry } };

	stand_in.address = instruction;
	candidate.refusal = choose_instruction(resolver, &stand_in, &candidate);
	return candidate;
}

struct lp_site *lp_accept_candidate(struct lp_resolver *resolver, const struct lp_place *place,
				    struct lp_candidate candidate)
{
	struct lp_site site = candidate.site;

	if (candidate.refusal) {
		lp_refuse(resolver, candidate.refusal);
		return NULL;
	}
	if (place->is_at_entry || lp_site_kind_is_return(place->kind)) {
		enum lp_symbol_role role = lp_body_role(resolver, place->body);

		site.is_clone = role == LP_ROLE_CLONE || role == LP_ROLE_PART;
	}
	lp_site_locate(resolver->index, place->body, place->owner, place->position, &resolver->sites->arena, &site);
	return LP_PUSH(resolver->sites, site);
}
