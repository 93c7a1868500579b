/* Matching instructions with the registers and the slots that hold a variable. */
#include "inquiry.h"

static struct lp_extent range_at_site(Dwarf_Attribute *list, Dwarf_Die *variable, const struct lp_site *site)
{
	struct lp_operations own;
	Dwarf_Addr base, from, to;
	Dwarf_Op *operations;
	size_t count;

	if (lp_location_at_site(list, variable, site, &own))
		for (ptrdiff_t next = 0;
		     (next = dwarf_getlocations(list, next, &base, &from, &to, &operations, &count)) > 0;)
			if (operations == own.items)
				return (struct lp_extent){ from, to };
	return (struct lp_extent){ 0, UINT64_MAX };
}

bool lp_inquiry_start(const struct lp_scope *scope, Dwarf_Die *variable, const struct lp_type *type,
		      struct lp_inquiry *ret)
{
	struct lp_variables *variables = scope->variables;
	Dwarf_Attribute location;

	*ret = (struct lp_inquiry){ .scope = scope, .variable = variable, .type = type, .range = { 0, UINT64_MAX } };
	if (!variables->code ||
	    (!dwarf_attr(variable, DW_AT_location, &location) && !dwarf_attr(variable, DW_AT_const_value, &location)))
		return false;
	ret->body = lp_index_body_at(variables->index, scope->site->value_address);
	if (!ret->body || !ret->body->unit)
		return false;
	ret->blocks = lp_code_blocks(variables->code, ret->body);
	ret->node = lp_graph_at(ret->blocks->graph, scope->site->value_address);
	ret->has_list = dwarf_whatattr(&location) == DW_AT_location && lp_location_is_list(&location);
	if (ret->has_list)
		ret->range = range_at_site(&location, variable, scope->site);

	/* Padding has no edges. */
	while (ret->node && lp_block_of(ret->blocks, ret->node)->is_padding)
		ret->node =
			lp_graph_at(ret->blocks->graph, ret->node->instruction.address + ret->node->instruction.size);
	return ret->node && ret->blocks->entry;
}

static uint64_t registers_in(const struct lp_term *term, enum lp_moment moment)
{
	if (!term || term->is_mapped)
		return 0;
	if (term->kind == LP_TERM_REGISTER)
		return term->moment == moment && term->number < 32 ? 1u << term->number : 0;
	if (term->kind == LP_TERM_VECTOR)
		return term->moment == moment && term->number < 64 ? 1ULL << (LP_FIRST_VECTOR_PLACE + term->number / 2)
								   : 0;
	return registers_in(term->a, moment) | registers_in(term->b, moment) | registers_in(term->c, moment);
}

static bool is_invariant(const struct lp_term *term)
{
	if (!term || lp_term_is_read(term))
		return !term || term->moment != LP_NOW;
	return is_invariant(term->a) && is_invariant(term->b) && is_invariant(term->c);
}

/* The register that a term is, but for its extension; or NULL. */
static const struct lp_term *copied_register(const struct lp_term *term)
{
	while (term->kind == LP_TERM_SIGN_EXTEND ||
	       (term->kind == LP_TERM_BIT_AND && term->b->kind == LP_TERM_CONSTANT &&
		(term->b->number == UINT8_MAX || term->b->number == UINT16_MAX || term->b->number == UINT32_MAX)))
		term = term->a;
	return term->kind == LP_TERM_REGISTER || term->kind == LP_TERM_VECTOR ? term : NULL;
}

static bool rebase(const struct lp_inquiry *inquiry, uint64_t link_address, unsigned int base, int64_t *offset)
{
	const struct lp_node *node = lp_graph_around(inquiry->blocks->graph, link_address);

	return node && lp_code_rebase_on_cfa(inquiry->scope->variables->code, node, base, offset);
}

static struct lp_holder holder_of(const struct lp_inquiry *inquiry, const struct lp_piece *piece, uint64_t link_address)
{
	struct lp_holder holder = { .link_address = link_address };

	if (!piece->term)
		return holder;

	const struct lp_term *base = lp_term_base(piece->term, &holder.offset);

	if (piece->kind == LP_PIECE_MEMORY && base->kind == LP_TERM_REGISTER &&
	    (piece->term->is_mapped || (base->moment == inquiry->scope->moment &&
					rebase(inquiry, link_address, base->number, &(int64_t){ 0 })))) {
		holder.kind = LP_HELD_IN_SLOT;
		holder.base = base->number;
		holder.size = (int64_t)LP_MIN(piece->bit_size / 8, LP_MIN(inquiry->type->size, INT32_MAX));
	} else if (piece->kind == LP_PIECE_MEMORY) {
		holder.pointers = registers_in(piece->term, inquiry->scope->moment);
	} else if (piece->kind == LP_PIECE_WORD) {
		holder.registers = registers_in(piece->term, inquiry->scope->moment);
		holder.is_invariant = is_invariant(piece->term);
		holder.is_low_bit = piece->term->kind == LP_TERM_BIT_AND && piece->term->b->kind == LP_TERM_CONSTANT &&
				    piece->term->b->number == 1;
		holder.constant = piece->term->number;
		holder.copy = copied_register(piece->term);
		holder.kind = holder.registers			      ? LP_HELD_IN_REGISTERS
			      : piece->term->kind == LP_TERM_CONSTANT ? LP_HELD_AS_CONSTANT
								      : LP_HELD_ELSEWHERE;
	}
	return holder;
}

void lp_inquiry_turn_to(struct lp_inquiry *inquiry, const struct lp_piece *piece, uint64_t bit_offset)
{
	inquiry->bit_offset = bit_offset;
	inquiry->holder = holder_of(inquiry, piece, inquiry->scope->site->value_address);
}

static struct lp_holder holder_at(const struct lp_inquiry *inquiry, uint64_t link_address)
{
	struct lp_site site = *inquiry->scope->site;
	struct lp_scope scope = *inquiry->scope;

	site.value_address = link_address;
	site.view = LP_LAST_VIEW;
	site.is_at_entry = false;
	scope.site = &site;

	struct lp_object object = lp_scope_locate(&scope, inquiry->variable, 0);
	uint64_t bit_offset = 0;

	for (size_t i = 0; i < object.piece_count; bit_offset += object.pieces[i++].bit_size)
		if (bit_offset == inquiry->bit_offset && object.pieces[i].bit_size)
			return holder_of(inquiry, &object.pieces[i], link_address);
	return (struct lp_holder){ 0 };
}

struct lp_value_number lp_inquiry_value(const struct lp_inquiry *inquiry, const struct lp_numbering *numbering,
					const struct lp_node *node)
{
	struct lp_holder holder =
		node == inquiry->node ? inquiry->holder : holder_at(inquiry, node->instruction.address);
	lp_place_number place = LP_NO_PLACE;

	if (holder.kind == LP_HELD_IN_SLOT && holder.size <= (int64_t)sizeof(uint64_t))
		place = lp_numbering_slot(numbering, node, holder.base, holder.offset);
	else if (holder.copy && holder.copy->kind == LP_TERM_VECTOR)
		place = LP_FIRST_VECTOR_PLACE + holder.copy->number / 2;
	else if (holder.copy && holder.copy->number < LP_FIRST_VECTOR_PLACE)
		place = holder.copy->number;
	if (holder.copy && holder.copy->moment != inquiry->scope->moment)
		node = inquiry->blocks->entry->first;
	return lp_numbering_value(numbering, node, place);
}

const struct lp_node *lp_inquiry_walk(struct lp_inquiry *inquiry, enum lp_direction direction, lp_visit_fn *visit)
{
	inquiry->walk = (struct lp_instruction_walk){ .visit = visit };
	inquiry->met = NULL;
	return lp_blocks_walk(inquiry->blocks, inquiry->node, direction, &inquiry->walk);
}

struct lp_register_use lp_inquiry_use(const struct lp_inquiry *inquiry, const struct lp_node *node)
{
	return lp_code_register_use(inquiry->scope->variables->code, node);
}

static struct lp_access access_to(const struct lp_inquiry *inquiry, const struct lp_holder *slot,
				  const struct lp_node *node)
{
	const struct lp_arch *arch = inquiry->scope->variables->arch;
	struct lp_register_use use = lp_inquiry_use(inquiry, node);
	struct lp_access access = use.access, none = { 0 };
	int64_t start = slot->offset, offset = access.offset;

	if (!use.is_access_known)
		return (struct lp_access){ .reads = true, .takes_address = true };
	if (access.base != slot->base && access.base != arch->stack_pointer && access.base != arch->frame_pointer)
		return none;

	bool is_from_cfa = rebase(inquiry, slot->link_address, slot->base, &start);

	if (is_from_cfa != rebase(inquiry, node->instruction.address, access.base, &offset) ||
	    (!is_from_cfa && access.base != slot->base))
		return none;

	/* An array may be filled through the address of its end. */
	int64_t distance = (int64_t)((uint64_t)offset - (uint64_t)start);

	if (access.takes_address)
		return distance >= 0 && distance < slot->size + (inquiry->type->kind == LP_TYPE_ARRAY) ? access : none;
	return distance > -access.size && distance < slot->size ? access : none;
}

struct lp_access lp_inquiry_access(const struct lp_inquiry *inquiry, const struct lp_node *node)
{
	return access_to(inquiry, &inquiry->holder, node);
}

bool lp_inquiry_is_in_slot(const struct lp_inquiry *inquiry, const struct lp_node *node)
{
	struct lp_holder there = holder_at(inquiry, node->instruction.address);

	return there.kind == LP_HELD_IN_SLOT && there.base == inquiry->holder.base &&
	       there.offset == inquiry->holder.offset;
}

bool lp_inquiry_is_passed(const struct lp_inquiry *inquiry)
{
	const struct lp_holder *slot = &inquiry->holder;
	int64_t offset = slot->offset;

	/* In a realigned frame, the frame pointer still has the arguments above it. */
	return (rebase(inquiry, slot->link_address, slot->base, &offset) ||
		slot->base == inquiry->scope->variables->arch->frame_pointer) &&
	       offset >= 0;
}

bool lp_inquiry_is_assignment(const struct lp_inquiry *inquiry, const struct lp_node *node)
{
	struct lp_register_use use = lp_inquiry_use(inquiry, node);
	struct lp_holder after = holder_at(inquiry, node->instruction.address + node->instruction.size);

	if (after.kind == LP_HELD_IN_SLOT ? !access_to(inquiry, &after, node).writes
					  : !(lp_places_changed(use) & after.registers))
		return false;

	struct lp_holder before = holder_at(inquiry, node->instruction.address);

	if (before.kind == LP_HELD_IN_SLOT)
		return !(use.is_copy && access_to(inquiry, &before, node).reads);
	return !(use.is_copy && !use.access.reads && (lp_places_read(use) & before.registers));
}

unsigned int lp_line_within(const struct lp_body *body, const Dwarf_Die *function, const struct lp_node *node)
{
	enum { LONGEST_ROW = 512 };
	uint64_t address = node->instruction.address;
	struct lp_routine *routine = lp_body_innermost_at(body, address), *callee = NULL;

	for (; routine && routine->entry != function->addr; routine = lp_routine_parent(routine))
		callee = routine;
	if (!routine)
		return 0;
	if (callee)
		return lp_routine_call(callee).line;

	struct lp_rows rows =
		lp_unit_rows_in(body->unit, (struct lp_extent){ address - LP_MIN(address, LONGEST_ROW), address + 1 });

	return rows.count ? rows.items[rows.count - 1].line : 0;
}
