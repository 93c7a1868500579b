/* From where a site is meant to go to the instruction that gets the breakpoint. */
#include "../points/resolver.h"
#include "internal/dwarf/symbols.h"

enum { MAX_MOVE = 16 /* instructions */ };

struct lp_place lp_place_at(enum lp_site_kind kind, const struct lp_body *body, uint64_t address)
{
	struct lp_place place = { .kind = kind,
				  .body = body,
				  .owner = lp_body_innermost_at(body, address),
				  .address = address,
				  .view = LP_LAST_VIEW,
				  .is_at_entry = address == body->entry };

	LP_EACH(extent, &body->extents) {
		bool holds_it = body->unit && extent->from <= address && address < extent->to;
		struct lp_rows rows =
			holds_it ? lp_unit_rows_in(body->unit, (struct lp_extent){ extent->from, address + 1 })
				 : (struct lp_rows){ 0 };
		const struct lp_row *row = rows.count ? &rows.items[rows.count - 1] : NULL;

		if (row)
			place.position = (struct lp_position){ lp_unit_file(body->unit, row->file_number), row->line,
							       row->column };
	}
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

/* The neighbour that runs exactly as often as the node; NULL at the edge of its block. */
static const struct lp_node *neighbour(const struct lp_graph *graph, const struct lp_node *node, bool is_forward)
{
	if (is_forward ? node + 1 == graph->items + graph->count : node == graph->items)
		return NULL;

	const struct lp_node *first = is_forward ? node : node - 1;

	if (first->instruction.flow != LP_FLOW_NEXT || first[1].is_jumped_to || first + 1 == graph->entry)
		return NULL;
	return is_forward ? node + 1 : node - 1;
}

enum freedom {
	ACROSS_INERT,
	ACROSS_UNSEEN, /* also across what changes only vector registers */
	ACROSS_ALL,
};

static bool may_cross(const struct lp_instruction *instruction, enum freedom freedom)
{
	return instruction->is_inert || (freedom == ACROSS_UNSEEN && instruction->is_vector_only) ||
	       freedom == ACROSS_ALL;
}

/* The nearest instruction in one direction that can stand in for the place's; 0 if there is none. */
static uint64_t find_stand_in(struct lp_resolver *resolver, const struct lp_place *place, bool is_forward,
			      enum freedom freedom)
{
	const struct lp_graph *graph = lp_code_graph(resolver->code, place->body);
	const struct lp_node *node = lp_graph_at(graph, place->address), *next;

	for (size_t i = 0; node && i < MAX_MOVE && (next = neighbour(graph, node, is_forward)); i++, node = next) {
		if (!may_cross(is_forward ? &node->instruction : &next->instruction, freedom))
			break;
		if (!lp_code_refusal(resolver->code, &next->instruction) &&
		    (freedom != ACROSS_INERT || next->instruction.is_emulated))
			return next->instruction.address;
	}
	return 0;
}

static uint64_t find_either_way(struct lp_resolver *resolver, const struct lp_place *place, enum freedom freedom)
{
	/* Backwards first: an instruction such as a system call may not come back. */
	return find_stand_in(resolver, place, false, freedom) ?: find_stand_in(resolver, place, true, freedom);
}

static bool is_movable(const struct lp_place *place)
{
	return place->kind != LP_SITE_ADDRESS && place->kind != LP_SITE_MARK;
}

static struct lp_error *refusal_of(struct lp_resolver *resolver, const struct lp_place *place, const char *reason)
{
	LP_SCOPED_FREE char *where = lp_describe_address(resolver, place->address);

	return lp_error_at(LP_REFUSED, resolver->point->column, "no probe can go at %s: it is %s", where, reason);
}

static struct lp_error *move_off(struct lp_resolver *resolver, const struct lp_place *place, const char *reason,
				 struct lp_site *site)
{
	site->link_address = is_movable(place) ? find_either_way(resolver, place, ACROSS_UNSEEN) : 0;
	if (site->link_address)
		return NULL;

	uint64_t other = place->kind == LP_SITE_RETURN ? 0 : find_either_way(resolver, place, ACROSS_ALL);

	if (other && is_movable(place) && resolver->options->reads_nothing) {
		site->link_address = site->value_address = other;
		site->view = LP_LAST_VIEW;
		site->is_at_entry = false;
		return NULL;
	}

	struct lp_error *err = refusal_of(resolver, place, reason);
	LP_SCOPED_FREE char *where = other ? lp_describe_address(resolver, other) : NULL;

	return where ? lp_error_hint(err, "%s runs just as often, though values may differ there", where)
		     : lp_error_hint(err, "try a line next to it");
}

static struct lp_error *choose_instruction(struct lp_resolver *resolver, const struct lp_place *place,
					   struct lp_site *site)
{
	const char *reason = lp_code_function_refusal(resolver->code, place->body, place->address);
	struct lp_instruction instruction;

	if (reason)
		return refusal_of(resolver, place, reason);
	if (!lp_code_decode(resolver->code, place->address, &instruction))
		return refusal_of(resolver, place, "not an instruction that can be decoded");
	reason = lp_code_refusal(resolver->code, &instruction);
	if (reason)
		return move_off(resolver, place, reason, site);
	if (resolver->target->kind == LP_TARGET_FILE && instruction.is_inert && !instruction.is_emulated &&
	    is_movable(place))
		site->link_address = find_stand_in(resolver, place, true, ACROSS_INERT) ?: place->address;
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
