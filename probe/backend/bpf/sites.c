/* Emits the code that turns an instruction pointer into the number of a site. */
#include "generator.h"

#include "internal/dwarf/flags.h"
#include "internal/tracefs/kernel.h"

/* 0 if it is not loaded, or hidden. */
static uint64_t runtime_start_of(const struct lp_target *target, const struct lp_section *section)
{
	LP_SCOPED(lp_text) text = { 0 };

	if (target->kind == LP_TARGET_KERNEL)
		return lp_kernel_symbol_address("_stext");
	return strtoull(lp_kernel_file(&text, "/sys/module/%s/sections/%s", target->name, section->name), NULL, 16);
}

struct lp_error *lp_kernel_runtime_address(struct lp_placement *placement, uint64_t link_address, uint64_t *ret)
{
	const struct lp_target *target = placement->target;

	*ret = link_address;
	if (!target->binary) /* then addresses came from kallsyms */
		return NULL;

	/* The kernel moves as a whole, and a module section by section. */
	const struct lp_section *section = target->kind == LP_TARGET_KERNEL
						   ? lp_binary_section_named(target->binary, ".text")
						   : lp_binary_section_at(target->binary, link_address);

	if (!section)
		return lp_error_new(LP_UNSUPPORTED, "an address lies in no section of %s", target->name);
	if (placement->section != section->name) {
		uint64_t start = runtime_start_of(target, section);

		if (!start)
			return lp_error_new(LP_UNSUPPORTED, "%s is not loaded, or its addresses are hidden",
					    target->name);
		placement->section = section->name;
		placement->slide = start - section->link_address;
	}
	*ret += placement->slide;
	return NULL;
}

struct lp_error *lp_site_key(struct lp_placement *placement, const struct lp_site *site, bool by_file_offset,
			     uint64_t *ret)
{
	if (placement->target->kind != LP_TARGET_FILE)
		return lp_kernel_runtime_address(placement, site->link_address, ret);
	*ret = site->link_address & LP_PAGE_OFFSET_MASK;
	if (by_file_offset) /* planning has found it in the file */
		lp_binary_file_offset(placement->target->binary, site->link_address, ret);
	return NULL;
}

bool lp_needs_file_offsets(const struct lp_installation *installation)
{
	LP_SCOPED_FREE uint64_t *taken_by = lp_alloc(LP_PAGE_OFFSET_MASK + 1, sizeof(*taken_by));
	bool is_needed = false;

	LP_EACH(event, &installation->events) {
		LP_EACH(planned, &event->planned->sites) {
			uint64_t address = planned->site->link_address,
				 *taker = &taken_by[address & LP_PAGE_OFFSET_MASK];

			if (installation->target->kind != LP_TARGET_FILE || planned->site->other_place)
				return false;
			is_needed |= *taker && *taker != address;
			*taker = address;
		}
	}
	return is_needed;
}

struct lp_bpf_place lp_saved_register(const struct lp_target *target, unsigned int dwarf_number)
{
	return (struct lp_bpf_place){ CONTEXT, target->arch->registers[dwarf_number].context_offset, sizeof(uint64_t) };
}

void lp_emit_flags_test(struct lp_generator *generator)
{
	struct lp_bpf_code *code = &generator->code;
	const struct lp_flags *flags = generator->target->arch->flags;

	lp_bpf_load(code, R1, (struct lp_bpf_place){ CONTEXT, (int16_t)flags->context_offset, sizeof(uint64_t) });
	lp_bpf_set(code, R2, 0);
	for (size_t i = LP_COUNT(flags->bits); i--;) {
		lp_bpf_apply(code, LP_BPF_MOVE, R3, R1);
		lp_bpf_apply_number(code, LP_BPF_SHIFT_RIGHT, R3, flags->bits[i]);
		lp_bpf_apply_number(code, LP_BPF_AND, R3, 1);
		lp_bpf_apply(code, LP_BPF_ADD, R2, R2);
		lp_bpf_apply(code, LP_BPF_OR, R2, R3);
	}
	lp_bpf_apply(code, LP_BPF_SHIFT_RIGHT, R0, R2);
	lp_bpf_apply_number(code, LP_BPF_AND, R0, 1);
}
