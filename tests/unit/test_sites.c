/* The parts of finding sites that need no running program. */
#include "unit.h"

#include "../../dwarf/reader/scan.h"
#include "internal/base/file.h"
#include "internal/dwarf/code.h"
#include "internal/dwarf/source.h"

#include <dwarf.h>
#include <stdio.h>
#include <unistd.h>

static size_t scan_plainly(struct lp_bytes bytes, const struct lp_scan_words *words)
{
	for (size_t at = 0; at + sizeof(uint32_t) <= bytes.size; at++)
		for (size_t i = 0; i < words->count; i++)
			if (!memcmp(bytes.data + at, &words->items[i], sizeof(uint32_t)))
				return at;
	return bytes.size;
}

static void both_scans_find_the_first_word(void **state)
{
	uint64_t seed = 1;

	for (int round = 0; round < 5000; round++) {
		struct lp_scan_words words = { .count = 1 + next_random(&seed) % LP_MAX_SCAN_WORDS };
		size_t size = next_random(&seed) % 300;
		LP_SCOPED_FREE uint8_t *data = lp_alloc(size ?: 1, 1);
		struct lp_bytes bytes = { data, size };

		for (size_t i = 0; i < size; i++)
			data[i] = next_random(&seed) % 4;
		for (size_t i = 0; i < words.count; i++)
			words.items[i] = next_random(&seed) & 0x03030303;
		assert_int_equal(lp_scan(bytes, &words), scan_plainly(bytes, &words));
		assert_int_equal(lp_scan_portable(bytes, &words), scan_plainly(bytes, &words));
	}
}

static void names_match_symbols(void **state)
{
	static const struct {
		const char *name, *symbol;
		bool matches;
	} cases[] = {
		{ "area", "area.constprop.0.isra.0", true },
		{ "area.isra.0", "area", false },
		{ "area", "area_of", false },
		{ "main", "main.coldStart", false },
		{ "main.(*T).Add", "main.(*T).Add", true },
		{ "ar?a*", "area_of", true },
		{ "add", "_ZN4shop4Cart3addEi", true },
		{ "::add", "_ZN4shop4Cart3addEi", false },
		{ "art::add", "_ZN4shop4Cart3addEi", false },
		{ "Cart::add(int, int)", "_ZN4shop4Cart3addEii", true },
		{ "Cart::add(int)", "_ZN4shop4Cart3addEii", false },
		{ "Cart::~Cart", "_ZN4shop4CartD2Ev", true },
		{ "shop::*", "_ZN4shop4Cart3addEi", true },
		{ "Cart::operator<", "_ZN4shop4CartlsEi", false },
		{ "Cart::operator<<", "_ZN4shop4CartlsEi", true },
		{ "Cart::operator*", "_ZN4shop4CartplEi", false },
		{ "Box::get", "_ZN3BoxIiE3getEv", true },
		{ "Box<long>::get", "_ZN3BoxIiE3getEv", false },
		{ "ledger::post", "_ZN1t6ledger4post17h78d8f628002c0e6aE", true },
	};

	for (size_t i = 0; i < LP_COUNT(cases); i++) {
		LP_SCOPED(lp_spelling) spelling = lp_spelling_of(cases[i].name, cases[i].name);

		if (lp_spelling_matches_symbol(&spelling, cases[i].symbol) != cases[i].matches)
			fail_msg("'%s' and '%s'", cases[i].name, cases[i].symbol);
	}
}

static void instructions_are_classified(void **state)
{
	static const struct {
		const char *arch, *name, *bytes;
		size_t size;
		enum lp_flow flow;
		uint64_t target;
		enum lp_hazard hazard;
		bool is_inert, is_emulated, switches_stacks, reads_link;
	} cases[] = {
		{ "x86_64", "push", "\x41\x57", 2, .is_emulated = true },
		{ "x86_64", "endbr64", "\xf3\x0f\x1e\xfa", 4, .is_inert = true },
		{ "x86_64", "test", "\x48\x85\xff", 3, .is_inert = true },
		{ "x86_64", "cmp with memory", "\x83\x3f\x01", 3, .is_inert = false },
		{ "x86_64", "jne", "\x75\xfc", 2, LP_FLOW_BRANCH, 0xffe, .is_emulated = true },
		{ "x86_64", "call", "\xe8\x10\0\0\0", 5, LP_FLOW_CALL, 0x1015, LP_HAZARD_SHADOWED_CALL,
		  .is_emulated = true },
		{ "x86_64", "rep ret", "\xf3\xc3", 2, .flow = LP_FLOW_RETURN },
		{ "x86_64", "notrack jmp", "\x3e\xff\xe0", 3, LP_FLOW_INDIRECT_JUMP,
		  .hazard = LP_HAZARD_SEGMENT_PREFIX },
		{ "x86_64", "lock inc", "\xf0\xff\x07", 3, .hazard = LP_HAZARD_LOCK_PREFIX },
		{ "x86_64", "rep stos", "\xf3\x48\xab", 3, .hazard = LP_HAZARD_REPEATED },
		{ "x86_64", "vzeroupper", "\xc5\xf8\x77", 3, .hazard = LP_HAZARD_AVX },
		{ "x86_64", "vaddps", "\xc5\xf8\x58\xc1", 4, .hazard = LP_HAZARD_NONE },
		{ "x86_64", "vpternlogd", "\x62\xa3\x75\x20\x25\xe2\xde", 7, .hazard = LP_HAZARD_NONE },
		{ "x86_64", "rdpkru", "\x0f\x01\xee", 3, .hazard = LP_HAZARD_NONE },
		{ "x86_64", "5-byte nop", "\x0f\x1f\x44\0\0", 5, .hazard = LP_HAZARD_FIVE_BYTE_NOP, .is_inert = true },
		{ "x86_64", "4-byte nop", "\x0f\x1f\x40\0", 4, .is_inert = true },
		{ "x86_64", "far return", "\xcb", 1, .hazard = LP_HAZARD_UNKNOWN },
		{ "x86_64", "xchg with rsp", "\x48\x87\x27", 3, .switches_stacks = true },
		{ "aarch64", "cbz", "\xc0\xff\xff\xb4", 4, LP_FLOW_BRANCH, 0xff8, .is_emulated = true },
		{ "aarch64", "bti c", "\x5f\x24\x03\xd5", 4, .is_inert = true },
		{ "aarch64", "ldxr", "\x01\x7c\x5f\xc8", 4, .hazard = LP_HAZARD_EXCLUSIVE },
		{ "aarch64", "ldr d0 from a literal", "\x40\x00\x00\x5c", 4, .hazard = LP_HAZARD_LITERAL_LOAD },
		{ "aarch64", "ldr x0 from a literal", "\x40\x00\x00\x58", 4, .hazard = LP_HAZARD_LITERAL_LOAD },
		{ "aarch64", "autiasp", "\xbf\x23\x03\xd5", 4, .hazard = LP_HAZARD_SYSTEM },
		{ "aarch64", "paciasp", "\x3f\x23\x03\xd5", 4, .hazard = LP_HAZARD_NONE },
		{ "aarch64", "yield", "\x3f\x20\x03\xd5", 4, .hazard = LP_HAZARD_SYSTEM },
		{ "aarch64", "csdb", "\x9f\x22\x03\xd5", 4, .hazard = LP_HAZARD_SYSTEM },
		{ "aarch64", "mrs daif", "\x20\x42\x3b\xd5", 4, .hazard = LP_HAZARD_SYSTEM },
		{ "aarch64", "mrs tpidr_el0", "\x40\xd0\x3b\xd5", 4, .hazard = LP_HAZARD_NONE },
		{ "aarch64", "ldar", "\x01\xfc\xdf\xc8", 4, .hazard = LP_HAZARD_NONE },
		{ "aarch64", "braa", "\x01\x08\x1f\xd7", 4, LP_FLOW_INDIRECT_JUMP, .hazard = LP_HAZARD_AUTHENTICATED },
		{ "aarch64", "blraa", "\x01\x08\x3f\xd7", 4, LP_FLOW_CALL, .hazard = LP_HAZARD_AUTHENTICATED },
		{ "aarch64", "unallocated", "\x00\x00\x00\x02", 4, .hazard = LP_HAZARD_UNKNOWN },
		{ "aarch64", "mov sp, x0", "\x1f\x00\x00\x91", 4, .switches_stacks = true },
		{ "aarch64", "mov sp, x29", "\xbf\x03\x00\x91", 4, .switches_stacks = false },
		{ "aarch64", "mov x0, x30", "\xe0\x03\x1e\xaa", 4, .reads_link = true },
		{ "aarch64", "stp x29, x30 to the stack", "\xfd\x7b\xbf\xa9", 4, .reads_link = false },
		{ "aarch64", "stp x29, x30 elsewhere", "\x1d\x78\x00\xa9", 4, .reads_link = true },
	};

	for (size_t i = 0; i < LP_COUNT(cases); i++) {
		LP_SCOPED(lp_decoder) *decoder = NULL;
		struct lp_instruction got;

		assert_ok(lp_decoder_new(lp_arch_named(cases[i].arch), &decoder));
		if (!lp_decode(decoder, (struct lp_bytes){ (const uint8_t *)cases[i].bytes, cases[i].size }, 0x1000,
			       &got) ||
		    got.size != cases[i].size || got.flow != cases[i].flow || got.target != cases[i].target ||
		    got.uprobe_hazard != cases[i].hazard || got.loads_stack_pointer != cases[i].switches_stacks ||
		    got.reads_link_register != cases[i].reads_link || got.is_inert != cases[i].is_inert ||
		    got.is_emulated != cases[i].is_emulated)
			fail_msg("%s", cases[i].name);
	}
}

static void stores_and_packed_instructions_are_known(void **state)
{
	static const struct {
		const char *arch, *name, *bytes;
		size_t size;
		bool is_store, is_packed;
	} cases[] = {
		{ "x86_64", "mov %eax,(%rdi)", "\x89\x07", 2, .is_store = true },
		{ "x86_64", "addl $1,(%r12)", "\x41\x83\x04\x24\x01", 5, .is_store = true },
		{ "x86_64", "mov %eax,8(%rsp)", "\x89\x44\x24\x08", 4, .is_store = false },
		{ "x86_64", "cmpl $1,(%rdi)", "\x83\x3f\x01", 3, .is_store = false },
		{ "x86_64", "add (%rdi),%eax", "\x03\x07", 2, .is_store = false },
		{ "x86_64", "movups %xmm0,(%rdi)", "\x0f\x11\x07", 3, true, true },
		{ "x86_64", "addss", "\xf3\x0f\x58\xc1", 4, .is_packed = false },
		{ "x86_64", "vaddss", "\xc5\xfa\x58\xc1", 4, .is_packed = false },
		{ "x86_64", "vaddps", "\xc5\xf8\x58\xc1", 4, .is_packed = true },
		{ "x86_64", "paddd", "\x66\x0f\xfe\xc1", 4, .is_packed = true },
		{ "aarch64", "str w1,[x0]", "\x01\x00\x00\xb9", 4, .is_store = true },
		{ "aarch64", "ldrsw x1,[x0]", "\x01\x00\x80\xb9", 4, .is_store = false },
		{ "aarch64", "str q0,[x0]", "\x00\x00\x80\x3d", 4, true, true },
		{ "aarch64", "add v0.4s", "\x00\x84\xa1\x4e", 4, .is_packed = true },
	};

	for (size_t i = 0; i < LP_COUNT(cases); i++) {
		LP_SCOPED(lp_decoder) *decoder = NULL;
		struct lp_instruction got;

		assert_ok(lp_decoder_new(lp_arch_named(cases[i].arch), &decoder));
		if (!lp_decode(decoder, (struct lp_bytes){ (const uint8_t *)cases[i].bytes, cases[i].size }, 0, &got) ||
		    got.is_store != cases[i].is_store || got.is_packed != cases[i].is_packed)
			fail_msg("%s", cases[i].name);
	}
}

static void check_row(struct lp_index *index, Dwarf_Line *line)
{
	Dwarf_Addr address;
	bool is_end, is_statement, found = false;
	int number, column;

	dwarf_lineaddr(line, &address);
	dwarf_lineno(line, &number);
	dwarf_linecol(line, &column);
	dwarf_linebeginstatement(line, &is_statement);
	dwarf_lineendsequence(line, &is_end);

	const struct lp_body *body = is_end ? NULL : lp_index_body_at(index, address);

	if (!body || !body->routine || address == body->entry) /* the end of one sequence may be the start of another */
		return;

	struct lp_rows rows = lp_unit_rows_in(body->unit, (struct lp_extent){ address, address + 1 });

	LP_EACH(row, &rows)
		found |= (int)row->line == number && row->column == column && row->is_statement == is_statement &&
			 row->view == row - rows.items &&
			 !strcmp(lp_basename(lp_unit_file(body->unit, row->file_number)),
				 lp_basename(dwarf_linesrc(line, NULL, NULL)));
	assert_true(found);
}

enum { SOUGHT_ENUMERATOR = 77 };
volatile int sought_variable = SOUGHT_ENUMERATOR;

static void this_program_reads_as_libdw_reads_it(void **state)
{
	LP_SCOPED(lp_binary) *binary = NULL;
	Dwarf_Die die;
	Dwarf_Lines *lines;
	size_t count;

	assert_ok(lp_binary_open("/proc/self/exe", NULL, &binary));

	LP_SCOPED(lp_index) *index = lp_index_new(binary);

	assert_true(lp_index_find(index, LP_NAME_TYPE, "lp_walker", &die) && dwarf_haschildren(&die));
	assert_true(lp_index_find(index, LP_NAME_VARIABLE, "sought_variable", &die) && sought_variable);
	assert_false(lp_index_find(index, LP_NAME_VARIABLE, "lp_walker", &die));
	assert_true(lp_index_find(index, LP_NAME_ENUMERATOR, "SOUGHT_ENUMERATOR", &die));
	assert_int_equal(dwarf_getsrclines(dwarf_diecu(&die, &(Dwarf_Die){ 0 }, NULL, NULL), &lines, &count), 0);
	assert_true(count > 100);
	for (size_t i = 0; i < count; i++)
		check_row(index, dwarf_onesrcline(lines, i));
}

static void source_is_found_and_read_clean(void **state)
{
	static const char text[] = "\xef\xbb\xbfone\r\n\r\nthree";
	char path[] = "/tmp/lineprobe-source-XXXXXX";
	LP_SCOPED_FD int fd = mkstemp(path);
	LP_SCOPED_FREE char *recorded = lp_format("/build/src/%s", lp_basename(path));
	static const char *const searches[] = { "/nowhere:/tmp", "/build/src=/tmp" };

	assert_ok(lp_file_write(fd, text, strlen(text)));
	for (size_t i = 0; i < LP_COUNT(searches); i++) {
		LP_SCOPED(lp_sources) *sources = lp_sources_new(searches[i]);
		const struct lp_source *source = lp_sources_find(sources, recorded);

		assert_string_equal(lp_source_line(source, 1), "one");
		assert_string_equal(lp_source_line(source, 2), "");
		assert_string_equal(lp_source_line(source, 3), "three");
		assert_null(lp_source_line(source, 4));
		assert_null(lp_sources_find(sources, "/dev/zero"));
	}
	unlink(path);
	assert_true(lp_path_matches("/a/b/c.c", "b/c.c"));
	assert_false(lp_path_matches("/a/bb/c.c", "b/c.c"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(both_scans_find_the_first_word),
		cmocka_unit_test(names_match_symbols),
		cmocka_unit_test(instructions_are_classified),
		cmocka_unit_test(stores_and_packed_instructions_are_known),
		cmocka_unit_test(this_program_reads_as_libdw_reads_it),
		cmocka_unit_test(source_is_found_and_read_clean),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
