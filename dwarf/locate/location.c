/* Where a variable's DIE says that it is, as the pieces of an object. */
#include "variables.h"

enum { MAX_CONSTANT_SIZE = 1024, MAX_PIECES = 512, MAX_POINTER_DEPTH = 2 };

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

uint64_t lp_object_known_bits(const struct lp_object *object)
{
	uint64_t bits = 0;

	for (size_t i = 0; i < object->piece_count; i++)
		if (!object->pieces[i].term || object->pieces[i].term->kind != LP_TERM_UNKNOWN)
			bits += object->pieces[i].bit_size;
	return bits;
}

static const struct lp_term *value_of(const struct lp_scope *scope, const Dwarf_Op *op, Dwarf_Die *variable,
				      unsigned int depth)
{
	if (op->atom == DW_OP_GNU_parameter_ref)
		return lp_scope_removed_parameter(scope, variable);

	struct lp_object object = lp_scope_locate(scope, variable, depth);

	return lp_object_word(scope->arena, &object);
}

static struct lp_object implicit_pointer(const struct lp_scope *scope, struct lp_operations operations,
					 const struct lp_type *type, unsigned int depth)
{
	Dwarf_Die target;
	Dwarf_Attribute attribute;
	struct lp_operations content;

	if (depth >= MAX_POINTER_DEPTH || dwarf_getlocation_die(operations.attribute, operations.items, &target))
		return lp_object_unavailable(scope->arena, type, LP_OPTIMISED_OUT);

	struct lp_object *pointee = LP_ARENA_NEW(scope->arena, struct lp_object);

	*pointee = lp_scope_locate(scope, &target, depth + 1);

	/* A string literal has no variable and so no type: its DIE is a procedure that lists its bytes. */
	if (dwarf_tag(&target) == DW_TAG_dwarf_procedure && dwarf_attr(&target, DW_AT_location, &attribute) &&
	    lp_location_at_site(&attribute, &target, scope->site, &content))
		pointee->type = lp_type_array_of(scope->arena, lp_type_char(), content.items->number);

	struct lp_type rest = *pointee->type;
	uint64_t offset = operations.items->number2;

	rest.size -= LP_MIN(offset, rest.size);
	pointee->type = lp_arena_copy(scope->arena, &rest, sizeof(rest));
	pointee->bit_offset += offset * 8;
	return lp_object_of_pieces(scope->arena, type, &(struct lp_piece){ LP_PIECE_POINTER, 64, NULL, pointee }, 1);
}

/* A description that has no DW_OP_piece in it. */
static struct lp_object locate_simple(const struct lp_scope *scope, struct lp_operations operations,
				      const struct lp_type *type, unsigned int depth)
{
	uint8_t last = operations.count ? operations.items[operations.count - 1].atom : 0;
	Dwarf_Block block;

	if (last == DW_OP_implicit_pointer || last == DW_OP_GNU_implicit_pointer)
		return implicit_pointer(scope, operations, type, depth);
	if (last == DW_OP_addr && operations.count == 1)
		return lp_object_at(scope->arena, type, lp_scope_variable_address(scope, operations.items->number));
	if (last == DW_OP_implicit_value &&
	    dwarf_getlocation_implicit_value(operations.attribute, operations.items, &block) == 0)
		return lp_object_of_bytes(scope->arena, type, (struct lp_bytes){ block.data, block.length });

	/* A global that was shrunk to a flag is FLAG * A + B. A constant may be all that is left of a computation. */
	bool is_unmarked = operations.count && scope->site->habits.omits_stack_value;
	bool is_value = last == DW_OP_stack_value ||
			(is_unmarked && last == DW_OP_plus && lp_operations_are_static(operations));

	operations.value_of = value_of;
	operations.count -= last == DW_OP_stack_value;
	if (!is_value)
		operations.value_type = NULL;

	const struct lp_term *term = lp_operations_value(scope, operations, depth);

	if (is_unmarked && term->kind == LP_TERM_CONSTANT)
		return lp_object_unavailable(scope->arena, type, LP_AMBIGUOUS);
	if (is_value && lp_value_lacks_load(scope->site, term, operations.value_type))
		return lp_object_unavailable(scope->arena, type, "the compiler's description of it is wrong");
	if (is_value)
		return lp_object_of_word(scope->arena, type, term);
	if (last == DW_OP_regx || (last >= DW_OP_reg0 && last <= DW_OP_reg31))
		return lp_register_object(scope->arena, type, term);
	return lp_object_at(scope->arena, type, term);
}

/* Takes the first bits of a part; those that it lacks are unknown. */
static void add_part(struct lp_arena *arena, const struct lp_object *part, uint64_t bit_size,
		     struct lp_piece_list *list)
{
	for (size_t i = 0; i < part->piece_count && bit_size; i++) {
		struct lp_piece *piece = LP_PUSH(list, part->pieces[i]);

		piece->bit_size = LP_MIN(piece->bit_size, bit_size);
		bit_size -= piece->bit_size;
	}
	if (bit_size)
		LP_PUSH(list, { LP_PIECE_WORD, bit_size, lp_term_unknown(arena, LP_OPTIMISED_OUT), NULL });
}

static struct lp_object without_low_bits(struct lp_arena *arena, struct lp_object part, uint64_t skipped, uint64_t kept)
{
	if (!skipped)
		return part;
	part.type = lp_type_integer(8, false);
	part.bit_offset = skipped;
	part.bit_size = LP_MIN(kept, 64);
	return lp_object_of_word(arena, part.type, lp_object_word(arena, &part));
}

/* DWARF does not give it. A whole word of a struct may be a pointer. */
static const struct lp_type *piece_type(struct lp_arena *arena, const struct lp_type *whole, uint64_t bit_size)
{
	if (bit_size >= 64 && !lp_type_is_integer(whole))
		return lp_type_pointer_to(arena, lp_type_void());
	return lp_type_integer(bit_size / 8, true);
}

struct lp_object lp_operations_locate(const struct lp_scope *scope, struct lp_operations operations,
				      const struct lp_type *type, unsigned int depth)
{
	LP_SCOPED_FREE struct lp_piece_list list = { 0 };
	struct lp_operations part = { operations.attribute, .items = operations.items };

	for (size_t i = 0; i < operations.count && list.count < MAX_PIECES; i++) {
		const Dwarf_Op *op = &operations.items[i];

		if (op->atom != DW_OP_piece && op->atom != DW_OP_bit_piece) {
			part.count++;
			continue;
		}

		uint64_t bit_size = LP_MIN(op->number, UINT32_MAX) * (op->atom == DW_OP_piece ? 8 : 1);

		part.value_type = piece_type(scope->arena, type, bit_size);

		struct lp_object object = locate_simple(scope, part, type, depth);

		if (op->atom == DW_OP_bit_piece)
			object = without_low_bits(scope->arena, object, op->number2, bit_size);
		add_part(scope->arena, &object, bit_size, &list);
		part = (struct lp_operations){ operations.attribute, .items = op + 1 };
	}
	operations.value_type = type;

	struct lp_object object = list.count ? lp_object_of_pieces(scope->arena, type, list.items, list.count)
					     : locate_simple(scope, operations, type, depth);

	if (!scope->site->habits.omits_pieces || type->kind != LP_TYPE_STRUCT)
		return object;

	/* A lone piece is not marked as one. */
	bool is_lone = object.pieces->kind == LP_PIECE_WORD &&
		       (object.pieces->term->kind == LP_TERM_REGISTER || object.pieces->term->kind == LP_TERM_VECTOR) &&
		       type->size > sizeof(uint64_t);

	return list.count || is_lone ? lp_with_omitted_pieces(scope->arena, object) : object;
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
	const struct lp_type *type = lp_scope_type_of(scope, variable);
	Dwarf_Attribute attribute;
	struct lp_operations operations;
	uint64_t offset;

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
	} else if (lp_find_thread_symbol(scope, variable, type, &offset)) {
		return lp_object_at(scope->arena, type,
				    lp_scope_thread_local(scope, lp_term_constant(scope->arena, offset)));
	}
	return lp_object_unavailable(scope->arena, type, LP_OPTIMISED_OUT);
}

/* An attribute of an array: a constant, an expression, or a variable of the compiler's own. NULL if it has none. */
static const struct lp_term *property_of(const struct lp_scope *scope, Dwarf_Die *die, unsigned int name,
					 const struct lp_object *array)
{
	struct lp_operations operations;
	Dwarf_Attribute attribute;
	Dwarf_Die variable;
	uint64_t number;

	if (!dwarf_attr(die, name, &attribute))
		return NULL;
	if (dwarf_formref_die(&attribute, &variable)) {
		struct lp_object object = place_of(scope, &variable, 1);

		/* LLVM calls it a size_t even while it is in the slot of an int. */
		return lp_term_extend(scope->arena, lp_object_word(scope->arena, &object), LP_INT_BITS,
				      object.type->is_signed);
	}
	if (!lp_location_is_list(&attribute) && lp_attribute_constant(&attribute, &number))
		return lp_term_constant(scope->arena, number);
	if (!lp_location_at_site(&attribute, die, scope->site, &operations))
		return lp_term_unknown(scope->arena, LP_OPTIMISED_OUT);
	operations.value_of = value_of;
	operations.object_address = lp_object_address(scope->arena, array);
	return lp_operations_value(scope, operations, 1);
}

static struct lp_axis axis_of(const struct lp_scope *scope, struct lp_dimensions *dimensions, size_t index,
			      const struct lp_object *array)
{
	struct lp_arena *arena = scope->arena;
	Dwarf_Die *subrange = &dimensions->subranges[index];
	const struct lp_term *lower = property_of(scope, subrange, DW_AT_lower_bound, array)
					      ?: lp_term_constant(arena, dimensions->default_lower_bound);
	const struct lp_term *upper = property_of(scope, subrange, DW_AT_upper_bound, array)
					      ?: lp_term_unknown(arena, "its length is not known");
	const struct lp_term *count =
		lp_term_with(arena, LP_TERM_ADD, lp_term_binary(arena, LP_TERM_SUBTRACT, upper, lower), 1);

	/* In Fortran an upper bound may be anywhere below the lower one. */
	if (array->type->has_descriptor)
		count = lp_term_binary(arena, LP_TERM_MULTIPLY, count,
				       lp_term_binary(arena, LP_TERM_LESS_EQUAL_SIGNED, lower, upper));
	return (struct lp_axis){ lower, property_of(scope, subrange, DW_AT_count, array) ?: count,
				 property_of(scope, subrange, DW_AT_byte_stride, array) };
}

/* Replaces an array's descriptor by what it describes. */
static void follow_descriptor(const struct lp_scope *scope, Dwarf_Die *type, struct lp_dimensions *dimensions,
			      struct lp_object *array)
{
	struct lp_arena *arena = scope->arena;
	struct lp_axis *axes = LP_ARENA_ARRAY(arena, struct lp_axis, dimensions->rank);
	const struct lp_term *data = property_of(scope, type, DW_AT_data_location, array);
	const struct lp_type *element = array->type;

	for (size_t i = 0; i < dimensions->rank && element->has_descriptor; i++)
		element = element->target;

	const struct lp_term *stride = lp_term_constant(arena, lp_type_size(element));

	for (size_t step = 0; step < dimensions->rank; step++) {
		size_t i = dimensions->is_by_column ? step : dimensions->rank - 1 - step;

		axes[i] = axis_of(scope, dimensions, i, array);
		axes[i].stride = axes[i].stride ?: stride;
		stride = lp_term_binary(arena, LP_TERM_MULTIPLY, axes[i].stride, axes[i].count);
	}
	if (data) {
		axes->count = lp_term_require(arena, data, axes->count, "not allocated");
		*array = lp_object_at(arena, array->type, data);
	}
	array->axes = element->has_descriptor ? NULL : axes;
	array->count = axes->count;
}

/* Gives an array whose type does not say how long it is the bounds that it has at the hit. */
static void measure_array(const struct lp_scope *scope, Dwarf_Die *variable, struct lp_object *array)
{
	Dwarf_Die type;

	if (!lp_die_type(variable, &type) || dwarf_peel_type(&type, &type))
		return;

	struct lp_dimensions dimensions = lp_dimensions_of(&type);

	if (dimensions.rank && array->type->has_descriptor)
		follow_descriptor(scope, &type, &dimensions, array);
	else if (dimensions.rank && lp_type_size(array->type->target))
		array->count = axis_of(scope, &dimensions, 0, array).count;
	if (array->count && array->count->kind == LP_TERM_UNKNOWN)
		array->count = NULL;
}

struct lp_object lp_scope_locate(const struct lp_scope *scope, Dwarf_Die *variable, unsigned int depth)
{
	struct lp_object object = place_of(scope, variable, depth);

	if (!depth && object.type->kind == LP_TYPE_ARRAY && !object.type->size)
		measure_array(scope, variable, &object);
	return object;
}
