/* Where a variable's DIE says that it is. */
#include "variables.h"

enum { MAX_CONSTANT_SIZE = 1024 };

struct lp_object lp_object_of_bytes(struct lp_arena *arena, const struct lp_type *type, struct lp_bytes bytes)
{
	size_t size = LP_MIN(bytes.size, MAX_CONSTANT_SIZE), count = (size + 7) / 8;
	struct lp_piece *pieces = LP_ARENA_ARRAY(arena, struct lp_piece, count);

	if (!count)
		return lp_object_unavailable(arena, type, LP_OPTIMISED_OUT);
	for (size_t i = 0; i < count; i++) {
		size_t taken = LP_MIN(size - i * 8, 8);
		uint64_t word = 0;

		memcpy(&word, bytes.data + i * 8, taken);
		pieces[i] = (struct lp_piece){ LP_PIECE_WORD, taken * 8, lp_term_constant(arena, word), NULL };
	}
	return (struct lp_object){ .type = type, .pieces = pieces, .piece_count = count };
}

static struct lp_object constant_object(const struct lp_scope *scope, const struct lp_type *type,
					Dwarf_Attribute *attribute)
{
	const char *string = dwarf_formstring(attribute);
	Dwarf_Block block;
	uint64_t number;

	if (string)
		return lp_object_of_bytes(scope->arena, type,
					  (struct lp_bytes){ (const uint8_t *)string, strlen(string) + 1 });
	if (dwarf_formblock(attribute, &block) == 0)
		return lp_object_of_bytes(scope->arena, type, (struct lp_bytes){ block.data, block.length });
	if (!lp_attribute_constant(attribute, &number))
		return lp_object_unavailable(scope->arena, type, LP_OPTIMISED_OUT);

	uint64_t words[] = { number, dwarf_whatform(attribute) == DW_FORM_sdata && (int64_t)number < 0 ? -1 : 0 };

	return lp_object_of_bytes(scope->arena, type, (struct lp_bytes){ (const uint8_t *)words, sizeof(words) });
}

static struct lp_object place_of(const struct lp_scope *scope, Dwarf_Die *variable, unsigned int depth)
{
	const struct lp_type *type = lp_type_of_die(scope->variables, variable);
	Dwarf_Attribute attribute;
	struct lp_operations operations;

	if (dwarf_attr(variable, DW_AT_location, &attribute)) {
		if (lp_location_at_site(&attribute, variable, scope->site, &operations))
			return lp_operations_locate(scope, operations, type, depth);
	} else if (dwarf_attr_integrate(variable, DW_AT_const_value, &attribute)) {
		return constant_object(scope, type, &attribute);
	} else if (dwarf_attr_integrate(variable, DW_AT_location, &attribute) && !lp_location_is_list(&attribute) &&
		   lp_location_at_site(&attribute, variable, scope->site, &operations) &&
		   lp_operations_are_static(operations)) {
		/* The copies of a function share its statics. Any other place is that of another copy. */
		return lp_operations_locate(scope, operations, type, depth);
	}
	return lp_object_unavailable(scope->arena, type, LP_OPTIMISED_OUT);
}

/* A bound is an expression, or a variable of the compiler's own. */
static const struct lp_term *bound_of(const struct lp_scope *scope, Dwarf_Die *subrange, Dwarf_Attribute *bound)
{
	struct lp_operations operations;
	Dwarf_Die variable;

	if (dwarf_formref_die(bound, &variable)) {
		struct lp_object object = place_of(scope, &variable, 1);

		/* LLVM calls it a size_t even while it is in the slot of an int. */
		return lp_term_extend(scope->arena, lp_object_word(scope->arena, &object), LP_INT_BITS, false);
	}
	if (!lp_location_at_site(bound, subrange, scope->site, &operations))
		return lp_term_unknown(scope->arena, LP_OPTIMISED_OUT);
	return lp_operations_value(scope, operations, 1);
}

/* The number of elements of a variable-length array; NULL if that is not known here. */
static const struct lp_term *variable_length(const struct lp_scope *scope, Dwarf_Die *variable)
{
	Dwarf_Die type, subrange;
	Dwarf_Attribute bound;

	if (!lp_die_type(variable, &type) || dwarf_peel_type(&type, &type) || dwarf_child(&type, &subrange) ||
	    (!dwarf_attr(&subrange, DW_AT_count, &bound) && !dwarf_attr(&subrange, DW_AT_upper_bound, &bound)))
		return NULL;

	const struct lp_term *count = lp_term_with(scope->arena, LP_TERM_ADD, bound_of(scope, &subrange, &bound),
						   dwarf_whatattr(&bound) == DW_AT_upper_bound);

	return count->kind == LP_TERM_UNKNOWN ? NULL : count;
}

struct lp_object lp_scope_locate(const struct lp_scope *scope, Dwarf_Die *variable, unsigned int depth)
{
	struct lp_object object = place_of(scope, variable, depth);

	if (!depth && object.type->kind == LP_TYPE_ARRAY && !object.type->size && lp_type_size(object.type->target))
		object.count = variable_length(scope, variable);
	return object;
}

bool lp_operations_are_static(struct lp_operations operations)
{
	uint8_t first = operations.items[0].atom, last = operations.items[operations.count - 1].atom;

	return first == DW_OP_addr || first == DW_OP_addrx || first == DW_OP_GNU_addr_index ||
	       last == DW_OP_form_tls_address || last == DW_OP_GNU_push_tls_address;
}

static bool is_readable(const struct lp_object *object)
{
	for (size_t i = 0; i < object->piece_count; i++)
		if (!object->pieces[i].term || object->pieces[i].term->kind != LP_TERM_UNKNOWN)
			return true;
	return false;
}

static void add_range(struct lp_address_ranges *ranges, uint64_t from, uint64_t to)
{
	if (ranges->count && ranges->items[ranges->count - 1].end == from)
		ranges->items[ranges->count - 1].end = to;
	else if (from < to)
		LP_PUSH(ranges, { .start = from, .end = to });
}

/* The block or function that has the variable as a child, or else the function. */
static Dwarf_Die *owner_of(const struct lp_site *site, const Dwarf_Die *variable)
{
	for (size_t i = 0; i + 1 < site->scope_count; i++) {
		LP_EACH_CHILD(child, &site->scopes[i]) {
			if (child.addr == variable->addr)
				return &site->scopes[i];
		}
	}
	return lp_site_function(site);
}

void lp_scope_live_ranges(const struct lp_scope *scope, const struct lp_variable *variable,
			  struct lp_address_ranges *ranges)
{
	Dwarf_Die die = variable->die, *owner = owner_of(scope->site, &die);
	Dwarf_Attribute attribute;
	Dwarf_Addr base, from, to;
	Dwarf_Op *operations;
	size_t count;

	if (!die.addr || !owner)
		return;
	if (!dwarf_attr(&die, DW_AT_location, &attribute) || !lp_location_is_list(&attribute)) {
		struct lp_object object = lp_scope_locate(scope, &die, 0);

		for (ptrdiff_t next = 0;
		     is_readable(&object) && (next = dwarf_ranges(owner, next, &base, &from, &to)) > 0;)
			add_range(ranges, from, to);
		return;
	}
	for (ptrdiff_t next = 0;
	     (next = dwarf_getlocations(&attribute, next, &base, &from, &to, &operations, &count)) > 0;) {
		struct lp_object object =
			lp_operations_locate(scope, (struct lp_operations){ &attribute, operations, .count = count },
					     variable->object.type, 0);

		if (is_readable(&object))
			add_range(ranges, from, to);
	}
}
