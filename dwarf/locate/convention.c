/* Where the calling convention puts parameters and results, for the places where DWARF does not say. */
#include "../value/arithmetic.h"
#include "variables.h"

enum { WORD = 8, MAX_WORDS = 2, MAX_FLOAT_MEMBERS = 4, MAX_PARTS = 256, LARGEST_VECTOR = 64 };

static const char cannot_follow[] = "passed in a way that cannot be followed";
static const char address_is_lost[] = "returned in memory whose address is lost";

enum word_class { CLASS_NONE, CLASS_VECTOR, CLASS_GENERAL };

/* How a type is passed. */
struct passing {
	bool in_memory, by_reference, is_unknown, has_vector, has_opaque;
	bool declares_copying, may_be_by_reference;
	enum word_class words[MAX_WORDS];
	unsigned int floats, others, parts;
	uint64_t size, alignment;
	uint64_t float_sizes; /* a bit for each */
	unsigned int members; /* of arm64's homogeneous aggregate, each of which has a vector register */
};

/* Its own, without that of its members or elements. */
static uint64_t alignment_of(const struct lp_type *type)
{
	if (type->is_vector)
		return type->size;
	if (type->kind == LP_TYPE_STRUCT || type->kind == LP_TYPE_ARRAY)
		return type->alignment;
	return LP_MAX(type->alignment, LP_MIN(type->size, MAX_WORDS * WORD));
}

static void classify_part(const struct lp_type *type, uint64_t bit_offset, bool is_bitfield, struct passing *passing)
{
	const struct lp_members *members = lp_type_members(type);
	uint64_t offset = bit_offset / 8;

	if (++passing->parts > MAX_PARTS) {
		passing->in_memory = true;
		return;
	}
	passing->by_reference |= members->is_passed_in_memory;
	passing->declares_copying |= members->declares_copying;
	passing->is_unknown |= type->kind == LP_TYPE_OPAQUE;
	passing->has_opaque |= type->kind == LP_TYPE_OPAQUE;
	passing->has_vector |= type->is_vector;
	passing->alignment = LP_MAX(passing->alignment, alignment_of(type));
	for (size_t i = 0; i < members->count && passing->parts <= MAX_PARTS; i++)
		classify_part(members->items[i].type, bit_offset + members->items[i].bit_offset,
			      members->items[i].bit_size, passing);
	for (size_t i = 0; type->kind == LP_TYPE_ARRAY && i < LP_MIN(type->count, MAX_WORDS * WORD); i++)
		classify_part(type->target, bit_offset + i * type->target->size * 8, false, passing);
	if (type->kind == LP_TYPE_STRUCT || type->kind == LP_TYPE_ARRAY || !type->size)
		return;

	enum word_class class = type->kind == LP_TYPE_FLOAT ? CLASS_VECTOR : CLASS_GENERAL;

	++*(class == CLASS_VECTOR ? &passing->floats : &passing->others);
	passing->float_sizes |= class == CLASS_VECTOR ? type->size : 0;
	passing->in_memory |= !is_bitfield && offset % type->size;
	for (uint64_t word = offset / WORD; word < MAX_WORDS && word * WORD < offset + (is_bitfield ? 1 : type->size);
	     word++)
		passing->words[word] = LP_MAX(passing->words[word], class);
}

static struct passing classify(const struct lp_scope *scope, const struct lp_type *type)
{
	const struct lp_abi *abi = scope->variables->abi;
	struct passing passing = { .size = lp_type_size(type), .alignment = WORD };
	bool is_large = passing.size > MAX_WORDS * WORD;

	classify_part(type, 0, false, &passing);
	if (scope->site->habits.hides_defaulted_members)
		passing.may_be_by_reference = passing.declares_copying && !passing.by_reference;
	else
		passing.by_reference |= passing.declares_copying;
	passing.is_unknown |= abi->splits_structs && passing.float_sizes > (WORD | sizeof(float));
	passing.is_unknown &= !is_large || type->kind != LP_TYPE_STRUCT;

	/* Where a vector goes depends on the instruction set that the code was built for. */
	passing.is_unknown |= passing.has_vector && passing.size <= LARGEST_VECTOR && !passing.by_reference;
	if (abi->splits_structs) {
		passing.in_memory |= is_large;
		return passing;
	}

	/* Floats of one type and nothing else, not even padding. Those of a union overlap. */
	bool is_alike = !passing.others && __builtin_popcountll(passing.float_sizes) == 1;
	uint64_t members = is_alike ? passing.size / passing.float_sizes : 0;

	passing.members = members <= LP_MIN(passing.floats, MAX_FLOAT_MEMBERS) ? members : 0;
	passing.is_unknown |= passing.has_opaque && passing.size <= LARGEST_VECTOR && !passing.by_reference;
	passing.in_memory = false;
	passing.by_reference |= is_large && !passing.members;
	for (size_t word = 0; word < MAX_WORDS && word * WORD < passing.size; word++)
		passing.words[word] = passing.members ? CLASS_NONE : CLASS_GENERAL;
	return passing;
}

static unsigned int words_of(const struct passing *passing, enum word_class class)
{
	return (passing->words[0] == class) + (passing->words[1] == class) +
	       (class == CLASS_VECTOR ? passing->members : 0);
}

static struct lp_object in_vectors(const struct lp_scope *scope, const struct lp_type *type,
				   const struct passing *passing, unsigned int first)
{
	struct lp_piece *pieces = LP_ARENA_ARRAY(scope->arena, struct lp_piece, MAX_FLOAT_MEMBERS * MAX_WORDS);
	size_t count = 0;

	for (unsigned int i = 0; i < passing->members; i++) {
		struct lp_term word = *lp_scope_vector(scope, first + i);

		for (uint64_t at = 0; at < passing->float_sizes; at += WORD, word.number++)
			pieces[count++] = (struct lp_piece){ LP_PIECE_WORD, LP_MIN(passing->float_sizes, WORD) * 8,
							     lp_arena_copy(scope->arena, &word, sizeof(word)), NULL };
	}
	return (struct lp_object){ .type = type, .pieces = pieces, .piece_count = count };
}

static struct lp_object in_registers(const struct lp_scope *scope, const struct lp_type *type,
				     const struct passing *passing, const unsigned int *registers, unsigned int vector)
{
	struct lp_piece *pieces = LP_ARENA_ARRAY(scope->arena, struct lp_piece, MAX_WORDS);

	if (passing->members)
		return in_vectors(scope, type, passing, vector);
	for (size_t word = 0; word < MAX_WORDS; word++) {
		enum word_class class = passing->words[word];
		const struct lp_term *term = class == CLASS_GENERAL  ? lp_scope_register(scope, *registers++)
					     : class == CLASS_VECTOR ? lp_scope_vector(scope, vector++)
								     : lp_term_unknown(scope->arena, cannot_follow);

		pieces[word] = (struct lp_piece){ LP_PIECE_WORD, WORD * 8, term, NULL };
	}
	return (struct lp_object){ .type = type, .pieces = pieces, .piece_count = MAX_WORDS };
}

/* Whether the first parameter arrives in that register. The address of a result in memory would go before it. */
static bool starts_arguments_at(const struct lp_scope *scope, unsigned int index)
{
	struct lp_site entry = { .value_address = scope->site->function_entry };
	Dwarf_Attribute attribute;
	struct lp_operations place;

	LP_EACH_CHILD(child, lp_site_outer_function(scope->site)) {
		if (dwarf_tag(&child) == DW_TAG_formal_parameter)
			return !scope->site->is_clone && dwarf_attr(&child, DW_AT_location, &attribute) &&
			       lp_location_at_site(&attribute, &child, &entry, &place) && place.count == 1 &&
			       place.items->atom == DW_OP_reg0 + scope->variables->arch->argument_registers[index];
	}
	return false;
}

static struct passing classify_result(const struct lp_scope *scope, const struct lp_type *type)
{
	struct passing passing = classify(scope, type);

	if (passing.may_be_by_reference && scope->variables->abi->returns_result_address) {
		passing.by_reference = starts_arguments_at(scope, 1);
		passing.may_be_by_reference =
			!passing.in_memory && !passing.by_reference && !starts_arguments_at(scope, 0);
	}
	return passing;
}

static bool returns_through_argument(const struct lp_scope *scope, const struct lp_type *result)
{
	if (!result || !scope->variables->abi->returns_result_address)
		return false;

	struct passing passing = classify_result(scope, result);

	return passing.in_memory || passing.by_reference;
}

static bool may_take_an_argument(const struct lp_scope *scope, const struct lp_type *type)
{
	struct passing passing = classify_result(scope, type);

	return (passing.is_unknown && passing.in_memory) || passing.may_be_by_reference;
}

struct lp_object lp_scope_passed(const struct lp_scope *scope, const struct lp_signature *signature, size_t index)
{
	enum { VECTOR_ARGUMENT_COUNT = 8 };
	const struct lp_arch *arch = scope->variables->arch;
	const struct lp_abi *abi = scope->variables->abi;
	const struct lp_type *wanted = signature->parameters[index].type;
	unsigned int general = returns_through_argument(scope, signature->result), vector = 0;
	uint64_t stack = 0;

	/* A 32-bit function may take its arguments in registers, and nothing says so. */
	if (arch->is_32_bit || (signature->result && may_take_an_argument(scope, signature->result)))
		return lp_object_unavailable(scope->arena, wanted, cannot_follow);
	for (size_t i = 0;; i++) {
		const struct lp_type *type = signature->parameters[i].type;
		struct passing passing = classify(scope, type);
		bool by_reference = passing.by_reference;

		if (by_reference)
			passing = classify(scope, type = lp_type_pointer_to(scope->arena, type));

		bool fits = !passing.in_memory && vector + words_of(&passing, CLASS_VECTOR) <= VECTOR_ARGUMENT_COUNT &&
			    general + words_of(&passing, CLASS_GENERAL) <= arch->argument_register_count;

		/* Compilers differ on a 128-bit integer on the stack, and arm64 skips registers to align what it
		 * passes. */
		if (passing.is_unknown || passing.may_be_by_reference ||
		    (type->kind == LP_TYPE_INTEGER && type->size > WORD && !fits) ||
		    (passing.alignment > WORD && !abi->splits_structs && !(passing.members && fits)))
			return lp_object_unavailable(scope->arena, wanted, cannot_follow);
		if (!fits)
			stack = lp_round_up(stack, passing.alignment);
		if (i == index) {
			struct lp_object object =
				fits ? in_registers(scope, type, &passing, &arch->argument_registers[general], vector)
				     : lp_object_at(
					       scope->arena, type,
					       lp_term_with(scope->arena, LP_TERM_ADD, lp_scope_cfa(scope), stack));

			return by_reference ? lp_object_pointee(scope->arena, &object) : object;
		}
		if (fits) {
			general += words_of(&passing, CLASS_GENERAL);
			vector += words_of(&passing, CLASS_VECTOR);
		} else {
			stack += passing.size;
			if (!abi->splits_structs && words_of(&passing, CLASS_GENERAL))
				general = arch->argument_register_count;
			vector = passing.members ? VECTOR_ARGUMENT_COUNT : vector;
		}
	}
}

/* clang marks a function whose signature it has changed as one that a debugger must not call. */
static bool was_changed(Dwarf_Die *function)
{
	return lp_die_number(function, DW_AT_calling_convention, DW_CC_normal) != DW_CC_normal;
}

bool lp_site_follows_c_convention(const struct lp_site *site)
{
	Dwarf_Die *function = lp_site_function(site);

	return function && dwarf_tag(function) == DW_TAG_subprogram && !site->is_clone && !site->is_inlined &&
	       !was_changed(function) && !lp_site_may_hide_changes(site) && !lp_site_is_go(site) &&
	       site->habits.language != LP_LANGUAGE_RUST && site->habits.language != LP_LANGUAGE_FORTRAN;
}

/* Rust promises no layout, but a slice is always its two words in the result registers, and a large value in memory. */
static bool is_known_rust_result(const struct lp_scope *scope, const struct lp_type *type)
{
	struct passing passing = classify(scope, type);

	if (type->size > MAX_WORDS * WORD)
		return passing.alignment == WORD; /* a pair with a u128 in it may be in registers */
	return type->kind == LP_TYPE_STRUCT
		       ? type->name[0] == '&'
		       : type->kind != LP_TYPE_ARRAY && (type->size <= WORD || type->kind == LP_TYPE_INTEGER);
}

/* LLVM may stop a local function from handing back the address, which then is no longer the one that it was given. */
static const struct lp_term *result_address(const struct lp_scope *scope)
{
	const struct lp_arch *arch = scope->variables->arch;
	const struct lp_term *address = lp_scope_register(scope, arch->result_registers[0]);

	if (!lp_site_may_hide_changes(scope->site))
		return address;
	return lp_term_require(scope->arena,
			       lp_term_binary(scope->arena, LP_TERM_EQUAL, address,
					      lp_scope_entry_register(scope, arch->argument_registers[0])),
			       address, address_is_lost);
}

/* Only the entry has the address. A compiler that changes a signature may pass it in another register. */
static struct lp_object result_where_asked(const struct lp_scope *scope, const struct lp_type *type)
{
	unsigned int number = scope->variables->abi->result_address_register;

	if (!number || !(lp_site_follows_c_convention(scope->site) || lp_scope_surely_takes(scope, number)))
		return lp_object_unavailable(scope->arena, type, address_is_lost);
	return lp_object_at(scope->arena, type, lp_scope_entry_register(scope, number));
}

static struct lp_object c_result(const struct lp_scope *scope, const struct lp_type *type)
{
	struct passing passing = classify_result(scope, type);

	if (passing.may_be_by_reference)
		return lp_object_unavailable(scope->arena, type, "-gstrict-dwarf hides how this class is returned");
	if (passing.is_unknown && !passing.by_reference)
		return lp_object_unavailable(scope->arena, type, "in a floating-point or special register");
	if (returns_through_argument(scope, type))
		return lp_object_at(scope->arena, type, result_address(scope));
	if (passing.by_reference)
		return result_where_asked(scope, type);
	return in_registers(scope, type, &passing, scope->variables->arch->result_registers, 0);
}

static unsigned int first_result_register(const struct lp_scope *scope, const struct lp_type *type)
{
	const struct lp_arch *arch = scope->variables->arch;
	struct passing passing = classify(scope, type);

	if (passing.in_memory || passing.by_reference || words_of(&passing, CLASS_GENERAL) ||
	    !words_of(&passing, CLASS_VECTOR))
		return arch->result_registers[0];
	return arch->first_vector_register;
}

/* Floats come back on the x87 stack, and where a struct does depends on the compiler's flags. */
static struct lp_object result_of_32_bits(const struct lp_scope *scope, const struct lp_type *type)
{
	struct lp_piece *pieces = LP_ARENA_ARRAY(scope->arena, struct lp_piece, 2);

	if (!(lp_type_is_integer(type) || type->kind == LP_TYPE_POINTER) || type->size > WORD ||
	    (scope->site->scope_count && scope->site->habits.language != LP_LANGUAGE_C))
		return lp_object_unavailable(scope->arena, type,
					     "a 32-bit program's result is read only if it is a C integer or pointer");
	for (size_t i = 0; i < 2; i++)
		pieces[i] = (struct lp_piece){ LP_PIECE_WORD, 32,
					       lp_scope_register(scope, scope->variables->arch->result_registers[i]),
					       NULL };
	if (type == lp_type_word()) /* without debug information, it is the one register */
		pieces[0].bit_size = 64;
	return (struct lp_object){ .type = type, .pieces = pieces, .piece_count = 2 };
}

static const char *why_no_result(const struct lp_site *site)
{
	if (site->kind == LP_SITE_TAIL_CALL)
		return "not known yet at a tail call";
	return site->is_inlined ? "an inlined copy has no result register" : NULL;
}

const struct lp_term *lp_scope_result_register(const struct lp_scope *scope)
{
	const char *reason = why_no_result(scope->site);

	return reason ? lp_term_unknown(scope->arena, reason)
		      : lp_scope_register(scope, scope->variables->arch->result_registers[0]);
}

static const struct lp_type *result_type(const struct lp_scope *scope)
{
	Dwarf_Die *function = lp_site_function(scope->site), type;

	if (function && lp_site_is_go(scope->site))
		return lp_go_result_type(scope, lp_site_outer_function(scope->site)); /* perhaps a wrapper */
	if (function && scope->site->habits.language != LP_LANGUAGE_ASSEMBLY)
		return lp_die_type(function, &type) ? lp_scope_type_of(scope, function) : NULL;
	return scope->signature ? scope->signature->result : lp_type_word();
}

/* Then the callers have no need of the result register, whether they use the result or not. */
static bool is_result_elsewhere(const struct lp_scope *scope, const struct lp_type *type)
{
	if (!scope->variables->abi->returns_result_address)
		return classify(scope, type).by_reference && !lp_site_is_go(scope->site);
	return scope->site->habits.changes_local_signatures && returns_through_argument(scope, type);
}

struct lp_error *lp_scope_result(const struct lp_scope *scope, size_t column, struct lp_object *ret)
{
	const struct lp_site *site = scope->site;
	Dwarf_Die *function = lp_site_function(site);

	if (!lp_site_kind_is_return(site->kind))
		return lp_error_hint(lp_error_at(LP_SYNTAX, column, "$retval exists only where a function returns"),
				     "probe FUNC%%return");

	const struct lp_type *type = result_type(scope);
	const char *reason = why_no_result(site);

	if (!type)
		return lp_error_at(LP_NOT_FOUND, column, "%s returns nothing", site->frames.items[0].function ?: "it");
	if (!reason && function && was_changed(function))
		reason = "the compiler changed how this function returns";
	if (!reason && function && !is_result_elsewhere(scope, type) &&
	    lp_scope_result_was_dropped(scope, first_result_register(scope, type)))
		reason = "optimised out, since no caller uses it";
	if (!reason && site->habits.language == LP_LANGUAGE_RUST && !is_known_rust_result(scope, type)) {
		if (type->size <= MAX_WORDS * WORD && lp_rust_small_result(scope, type, ret))
			return NULL;
		reason = "Rust does not say how this type is returned";
	}
	if (reason)
		*ret = lp_object_unavailable(scope->arena, type, reason);
	else if (scope->variables->arch->is_32_bit)
		*ret = result_of_32_bits(scope, type);
	else
		*ret = lp_site_is_go(site) ? lp_go_result(scope, type) : c_result(scope, type);
	return NULL;
}
