/* What arm64 instructions are taken to do, against capstone's spelling of them. */
#include "unit.h"

#include "internal/base/string.h"
#include "internal/dwarf/known.h"

#include <capstone.h>
#include <ctype.h>

enum { FRAME_POINTER = 29, LINK_REGISTER, STACK_POINTER };

static struct lp_decoder *new_decoder(void)
{
	struct lp_decoder *decoder;

	assert_ok(lp_decoder_new(lp_arch_named("aarch64"), &decoder));
	return decoder;
}

static struct lp_bytes bytes_of(const uint32_t *word)
{
	return (struct lp_bytes){ (const uint8_t *)word, sizeof(*word) };
}

/* The bit of the general register that the text starts with, or 0. */
static uint32_t register_named(const char *text)
{
	if (lp_starts_with(text, "sp") || lp_starts_with(text, "wsp"))
		return isalpha(text[2 + (*text == 'w')]) ? 0 : 1U << STACK_POINTER;
	return (*text == 'x' || *text == 'w') && isdigit(text[1]) ? 1U << strtoul(text + 1, NULL, 10) : 0;
}

static uint32_t registers_named(const char *text)
{
	uint32_t named = 0;

	for (; (text = strpbrk(text, " [")); text++)
		named |= register_named(text + 1);
	return named;
}

static bool starts_with_any(const char *text, const char *const *prefixes)
{
	while (*prefixes && !lp_starts_with(text, *prefixes))
		prefixes++;
	return *prefixes;
}

static void check_access(const char *text, struct lp_access access)
{
	const char *bracket = strstr(text, ", ["), *comma = strpbrk(bracket + 2, ",]");
	long offset = lp_starts_with(comma, ", #") ? strtol(comma + 3, NULL, 0) : 0;

	if (1U << access.base != register_named(bracket + 3) || access.offset != offset ||
	    access.writes != (*text == 's') || access.reads != (*text == 'l'))
		fail_msg("%s: at %d from register %u", text, access.offset, access.base);
}

static void uses_the_registers_and_the_memory_that_it_names(void **state)
{
	static const char *const sparing[] = { "st", "cmp", "cmn", "tst", "ccm", "prf", "rmif", "fcmp", "fccmp", NULL };
	LP_SCOPED(lp_decoder) *decoder = new_decoder();
	uint64_t seed = 1;
	size_t checked = 0;

	for (int i = 0; i < 100000; i++) {
		uint32_t word = next_random(&seed);
		struct lp_instruction instruction;
		LP_SCOPED(lp_text) spelled = { 0 };

		/* Most of the rarer instructions have fields of zeros. */
		word &= i % 2 ? UINT32_MAX : next_random(&seed) | 0xff0003ff;
		assert_true(lp_decode(decoder, bytes_of(&word), 0, &instruction));
		lp_decoder_text(decoder, &spelled);

		const char *text = lp_text_string(&spelled);
		struct lp_register_use use = lp_decode_register_use(decoder, bytes_of(&word), &instruction);

		if (*text == '.' || instruction.flow != LP_FLOW_NEXT || instruction.uprobe_hazard || !strchr(text, ','))
			continue;
		/* Capstone 5 also spells SVE, of which we assume the worst, and atomics, which follow other rules. */
		if (CS_API_MAJOR > 4 && (use.read == UINT32_MAX || (use.access.reads && use.access.writes)))
			continue;

		uint32_t first = register_named(strchr(text, ' ') + 1);

		if ((use.read | use.changed) != registers_named(text) ||
		    (!strchr(text, '[') && !lp_starts_with(text, "sys") &&
		     use.changed != (starts_with_any(text, sparing) ? 0 : first)) ||
		    (*text == 'l' && first & ~use.changed))
			fail_msg("%08x, %s: reads %x, changes %x", word, text, use.read, use.changed);
		if (strstr(text, ", [") && *text != 'p')
			check_access(text, use.access);
		checked++;
	}
	assert_true(checked > 20000);
}

struct path {
	struct lp_instruction last;
	struct lp_followed followed;
};

/* From a function's entry at 0x1000, with no branch taken. The words end with a 0. */
static void follow(const uint32_t *words, struct path *path)
{
	LP_SCOPED(lp_decoder) *decoder = new_decoder();
	struct lp_known_registers known = { .registers[STACK_POINTER].kind = LP_KNOWN_IN_FRAME };

	for (size_t i = 0; words[i]; i++) {
		assert_true(lp_decode(decoder, bytes_of(&words[i]), 0x1000 + i * sizeof(*words), &path->last));
		path->followed = (struct lp_followed){ .instruction = &path->last };
		lp_arch_named("aarch64")->follow(bytes_of(&words[i]), &known, &path->followed);
	}
}

static void finds_the_table_of_a_switch(void **state)
{
	static const uint32_t by_gcc[] = {
		0x71001c1f, /* cmp w0, #7 */
		0x54000108, /* b.hi */
		0xb0000001, /* adrp x1, 0x2000 */
		0x91004021, /* add x1, x1, #16 */
		0x38604820, /* ldrb w0, [x1, w0, uxtw] */
		0x10000061, /* adr x1, .+12 */
		0x8b208820, /* add x0, x1, w0, sxtb #2 */
		0xd61f0000, /* br x0 */
		0,
	};
	struct path path;

	follow(by_gcc, &path);

	struct lp_jump_table table = path.followed.table;

	assert_int_equal(table.address, 0x2010);
	assert_int_equal(table.base, 0x1020);
	assert_int_equal(table.count, 8);
	assert_true(table.entry_size == 1 && table.shift == 2 && table.is_signed);
}

static void finds_a_far_slot_of_the_frame(void **state)
{
	static const uint32_t words[] = {
		0xa9bf7bfd, /* stp x29, x30, [sp, #-16]! */
		0x910003fd, /* mov x29, sp */
		0xd1400bff, /* sub sp, sp, #8192 */
		0xd14007a8, /* sub x8, x29, #4096 */
		0xb9000d00, /* str w0, [x8, #12] */
		0,
	};
	struct path path;

	follow(words, &path);
	assert_true(path.followed.is_use_refined && path.followed.use.access.writes);
	assert_int_equal(path.followed.use.access.base, STACK_POINTER);
	assert_int_equal(path.followed.use.access.offset, 4096 + 12);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(uses_the_registers_and_the_memory_that_it_names),
		cmocka_unit_test(finds_the_table_of_a_switch),
		cmocka_unit_test(finds_a_far_slot_of_the_frame),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
