/*
 * The dynamic thread vector, which leads from a library's module number to a thread's block of its variables.
 * musl keeps every thread's up to date. glibc waits until the thread next asks, so that after a dlclose an entry may
 * still lead to the block of the library that had the number before. A vector has the generation of its last update.
 */
#include "variables.h"

enum { WORD = 8, PAIR = 16, LANDING_PAD_SIZE = 4 };

static const char not_used_yet[] = "thread-local, and this thread has not used it yet";

static const struct lp_term *item_at(struct lp_arena *arena, const struct lp_term *base, const struct lp_term *index,
				     uint64_t size)
{
	return lp_term_binary(arena, LP_TERM_ADD, base, lp_term_with(arena, LP_TERM_MULTIPLY, index, size));
}

const struct lp_term *lp_musl_thread_block(struct lp_arena *arena, const struct lp_term *vector,
					   const struct lp_term *module)
{
	return lp_term_word_at(arena, item_at(arena, vector, module, WORD), 0);
}

/* Whether the code so far past the address starts in that way. */
static const struct lp_term *has_code(struct lp_arena *arena, const struct lp_term *address, int64_t offset,
				      struct lp_code_pattern pattern)
{
	return lp_term_with(arena, LP_TERM_EQUAL,
			    lp_term_extend(arena, lp_term_word_at(arena, address, offset), pattern.bits, false),
			    pattern.bytes);
}

/* The address of the loader's own generation, which no symbol gives. It fails if __tls_get_addr has other code. */
static const struct lp_term *find_generation(struct lp_arena *arena, const struct lp_abi *abi,
					     const struct lp_term *getter)
{
	const struct lp_term *code =
		item_at(arena, getter, has_code(arena, getter, 0, abi->landing_pad), LANDING_PAD_SIZE);
	const struct lp_term *is_known =
		lp_term_binary(arena, LP_TERM_BIT_AND, has_code(arena, code, 0, abi->generation_load[0]),
			       has_code(arena, code, WORD, abi->generation_load[1]));
	const struct lp_term *distance =
		lp_term_with(arena, LP_TERM_SHIFT_RIGHT_SIGNED, lp_term_word_at(arena, code, WORD), 32);

	return lp_term_require(
		arena, is_known,
		lp_term_binary(arena, LP_TERM_ADD, lp_term_with(arena, LP_TERM_ADD, code, 2 * WORD), distance),
		not_used_yet);
}

/* Since 2.34 the loader's list has this place. An item has a generation and a link map, which starts with its bias. */
static const struct lp_term *was_loaded_by(struct lp_arena *arena, const struct lp_term *latest,
					   const struct lp_term *module, const struct lp_term *generation)
{
	enum { LIST_OFFSET = -40, LIST_HEADER = 16 };
	const struct lp_term *item = item_at(arena, lp_term_word_at(arena, latest, LIST_OFFSET), module, PAIR);
	const struct lp_term *bias = lp_term_new(arena, (struct lp_term){ .kind = LP_TERM_ADDRESS });

	return lp_term_binary(
		arena, LP_TERM_BIT_AND,
		lp_term_binary(arena, LP_TERM_EQUAL,
			       lp_term_word_at(arena, lp_term_word_at(arena, item, LIST_HEADER + WORD), 0), bias),
		lp_term_binary(arena, LP_TERM_LESS_EQUAL_UNSIGNED, lp_term_word_at(arena, item, LIST_HEADER),
			       generation));
}

static const struct lp_term *glibc_block(struct lp_arena *arena, const struct lp_term *vector,
					 const struct lp_term *module, const struct lp_term *is_current)
{
	const struct lp_term *block = lp_term_word_at(arena, item_at(arena, vector, module, PAIR), 0);

	/* The vector's length stands before it. A block that is not there yet is 0 or -1. */
	const struct lp_term *exists = lp_term_binary(
		arena, LP_TERM_AND,
		lp_term_binary(arena, LP_TERM_LESS_EQUAL_UNSIGNED, module, lp_term_word_at(arena, vector, -PAIR)),
		lp_term_binary(arena, LP_TERM_LESS_SIGNED, lp_term_constant(arena, 0), block));

	return lp_term_require(arena, lp_term_binary(arena, LP_TERM_AND, exists, is_current), block, not_used_yet);
}

const struct lp_term *lp_glibc_thread_block(const struct lp_scope *scope, const struct lp_term *vector,
					    const struct lp_term *module, const struct lp_term *getter)
{
	enum { STARTUP_GENERATION = 1 };
	struct lp_arena *arena = scope->arena;
	const struct lp_term *generation = lp_term_word_at(arena, vector, 0);

	/* What was loaded with the program is never closed. */
	const struct lp_term *is_current =
		lp_term_with(arena, LP_TERM_LESS_EQUAL_UNSIGNED, generation, STARTUP_GENERATION);

	if (scope->variables->abi->generation_load->bits) {
		const struct lp_term *latest = find_generation(arena, scope->variables->abi, getter);

		is_current = lp_term_binary(
			arena, LP_TERM_OR, is_current,
			lp_term_binary(arena, LP_TERM_EQUAL, generation, lp_term_word_at(arena, latest, 0)));
		is_current =
			lp_term_binary(arena, LP_TERM_OR, is_current, was_loaded_by(arena, latest, module, generation));
	}
	return glibc_block(arena, vector, module, is_current);
}

/*
 * A descriptor is a function and its argument. For a block that every thread has, the function only returns the
 * argument, an offset from the thread pointer. Otherwise that leads to a module, an offset, and in glibc the module's
 * generation.
 */
const struct lp_term *lp_described_thread_local(const struct lp_scope *scope, const struct lp_term *thread,
						const struct lp_term *vector, const struct lp_term *descriptor,
						bool is_glibc)
{
	struct lp_arena *arena = scope->arena;
	struct lp_code_pattern fixed = scope->variables->abi->fixed_resolver;
	const struct lp_term *resolver = lp_term_word_at(arena, descriptor, 0);
	const struct lp_term *argument = lp_term_word_at(arena, descriptor, WORD);
	const struct lp_term *module = lp_term_word_at(arena, argument, 0);
	const struct lp_term *is_current =
		lp_term_binary(arena, LP_TERM_LESS_EQUAL_UNSIGNED, lp_term_word_at(arena, argument, PAIR),
			       lp_term_word_at(arena, vector, 0));
	const struct lp_term *block =
		is_glibc ? glibc_block(arena, vector, module, is_current) : lp_musl_thread_block(arena, vector, module);

	return lp_term_select(arena,
			      lp_term_binary(arena, LP_TERM_BIT_OR, has_code(arena, resolver, 0, fixed),
					     has_code(arena, resolver, LANDING_PAD_SIZE, fixed)),
			      lp_term_binary(arena, LP_TERM_ADD, thread, argument),
			      lp_term_binary(arena, LP_TERM_ADD, block, lp_term_word_at(arena, argument, WORD)));
}
