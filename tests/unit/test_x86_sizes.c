/* The sizes that are worked out without capstone are those that it gives. */
#include "../../dwarf/arch/x86_64/x86_64.h"
#include "unit.h"

#include <capstone.h>

static void common_sizes_are_capstones(void **state)
{
	static const uint8_t starts[][2] = { { 0 }, { 0x41 }, { 0x48 }, { 0x0f }, { 0x4c, 0x0f } };
	size_t known = 0;
	csh capstone;

	assert_int_equal(cs_open(CS_ARCH_X86, CS_MODE_64, &capstone), 0);
	cs_insn *decoded = cs_malloc(capstone);

	for (size_t start = 0; start < LP_COUNT(starts); start++) {
		for (unsigned int pair = 0; pair < 1 << 16; pair++) {
			uint8_t bytes[16] = { starts[start][0], starts[start][1] };
			uint8_t *opcode = bytes + !!bytes[0] + !!bytes[1];
			struct lp_bytes code = { bytes, sizeof(bytes) };

			opcode[0] = pair >> 8;
			opcode[1] = (uint8_t)pair;
			opcode[2] = pair & 8 ? 0x25 : 0x24; /* as a SIB byte, without a base and with one */

			size_t size = lp_x86_64_common_size(code);

			known += size > 0;
			if (size && (!cs_disasm_iter(capstone, &code.data, &code.size, &(uint64_t){ 0 }, decoded) ||
				     decoded->size != size))
				fail_msg("%02x %02x %02x %02x is not %zu bytes long", bytes[0], bytes[1], bytes[2],
					 bytes[3], size);
		}
	}
	assert_true(known > 100000);
	cs_free(decoded, 1);
	cs_close(&capstone);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(common_sizes_are_capstones) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
