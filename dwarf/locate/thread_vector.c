/*
 * The dynamic thread vector, which leads from a library's module number to a thread's block of its variables.
 * musl keeps every thread's up to date. glibc waits until the thread next asks, so that after a dlclose an entry may
 * still lead to the block of the library that had the number before. A vector has the generation of its last update.
 */
#include "variables.h"

enum { WORD = 8, PAIR = 16 };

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

/*
 * The address of the loader's own generation, which no symbol gives. On x86-64 __tls_get_addr starts by reading it:
 * perhaps endbr64, then mov %fs:8, %rdx and mov GENERATION(%rip), %rax. This fails for any other code.
 */
static const struct lp_term *find_generation(struct lp_arena *arena, const struct lp_term *getter, const char *reason)
{
	static const uint64_t endbr64 = 0xfa1e0ff3, reads_vector = 0x00000825148b4864, reads_generation = 0x058b4800;
	const struct lp_term *is_marked = lp_term_with(arena, LP_TERM_EQUAL, lp_term_load(arena, getter, 4), endbr64);
	const struct lp_term *code = item_at(arena, getter, is_marked, 4), *second = lp_term_word_at(arena, code, WORD);
	const struct lp_term *is_known = lp_term_binary(
		arena, LP_TERM_BIT_AND,
		lp_term_with(arena, LP_TERM_EQUAL, lp_term_word_at(arena, code, 0), reads_vector),
		lp_term_with(arena, LP_TERM_EQUAL, lp_term_extend(arena, second, 32, false), reads_generation));
	const struct lp_term *distance = lp_term_with(arena, LP_TERM_SHIFT_RIGHT_SIGNED, second, 32);

	return lp_term_require(
		arena, is_known,
		lp_term_binary(arena, LP_TERM_ADD, lp_term_with(arena, LP_TERM_ADD, code, 2 * WORD), distance), reason);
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

const struct lp_term *lp_glibc_thread_block(struct lp_arena *arena, const struct lp_term *vector,
					    const struct lp_term *module, const struct lp_term *getter)
{
	enum { STARTUP_GENERATION = 1 };
	static const char reason[] = "thread-local, and this thread has not used it yet";
	const struct lp_term *generation = lp_term_word_at(arena, vector, 0),
			     *latest = find_generation(arena, getter, reason);
	const struct lp_term *block = lp_term_word_at(arena, item_at(arena, vector, module, PAIR), 0);

	/* What was loaded with the program is never closed. */
	const struct lp_term *is_current =
		lp_term_with(arena, LP_TERM_LESS_EQUAL_UNSIGNED, generation, STARTUP_GENERATION);

	is_current =
		lp_term_binary(arena, LP_TERM_OR, is_current,
			       lp_term_binary(arena, LP_TERM_EQUAL, generation, lp_term_word_at(arena, latest, 0)));
	is_current = lp_term_binary(arena, LP_TERM_OR, is_current, was_loaded_by(arena, latest, module, generation));

	/* The vector's length stands before it. A block that is not there yet is 0 or -1. */
	const struct lp_term *exists = lp_term_binary(
		arena, LP_TERM_AND,
		lp_term_binary(arena, LP_TERM_LESS_EQUAL_UNSIGNED, module, lp_term_word_at(arena, vector, -PAIR)),
		lp_term_binary(arena, LP_TERM_LESS_SIGNED, lp_term_constant(arena, 0), block));

	return lp_term_require(arena, lp_term_binary(arena, LP_TERM_AND, exists, is_current), block, reason);
}
