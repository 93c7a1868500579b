/* The symbols that a packed capture carries, and the unwinding by its rows of a stack made of the same bytes. */
#include "../../report/symbols/kept.h"
#include "../../report/unwind/unwinder.h"
#include "target.h"

enum { MAPPED_SIZE = 64 };

struct one_mapping {
	struct lp_address_space space;
	struct lp_mapping mapping;
};

static const struct lp_mapping *find(struct lp_address_space *space, uint64_t runtime_address)
{
	return runtime_address < MAPPED_SIZE ? &((struct one_mapping *)space)->mapping : NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const uint64_t zeros[LP_MAX_REGISTERS];
	LP_SCOPED(lp_symbolizer) *symbolizer = NULL;
	LP_SCOPED(lp_text) text = { 0 };
	LP_SCOPED_FREE struct lp_callchain chain = { 0 };

	if (lp_symbolizer_new(&(struct lp_symbol_options){ .inlines = true }, NULL, &symbolizer))
		abort();
	LP_SCOPED(lp_location_cache) *resolver = lp_location_cache_new(symbolizer);
	struct one_mapping mapped = {
		{ find }, lp_symbolizer_map(symbolizer, &(struct lp_mmap){ .path = "[packed]", .size = MAPPED_SIZE })
	};
	struct lp_stack_dump dump = {
		lp_arch_named("x86_64"), UINT64_MAX, { (const uint8_t *)zeros, sizeof(zeros) }, .stack = { data, size }
	};

	lp_kept_decode(lp_dso_state(mapped.mapping.dso), (struct lp_bytes){ data, size });
	for (uint64_t address = 0; address < MAPPED_SIZE; address++)
		lp_frame_srcline(&text,
				 lp_resolve_address(resolver, &mapped.mapping, address, LP_ADDRESS_CODE)->frames);
	lp_unwind(resolver, &mapped.space, &dump, &chain);
	lp_kept_encode(lp_dso_state(mapped.mapping.dso), &text);
	return 0;
}
