/* What is at an offset of a dso: its symbol, its source frames and its call frame rules. */
#include "dso.h"

#include "internal/dwarf/symbols.h"

void lp_dso_open(struct lp_dso_state *dso)
{
	static struct lp_error *(*const openers[LP_DSO_MEMORY + 1])(struct lp_dso_state *) = {
		[LP_DSO_FILE] = lp_dso_open_file,     [LP_DSO_VDSO] = lp_dso_open_vdso,
		[LP_DSO_KERNEL] = lp_dso_open_kernel, [LP_DSO_MODULE] = lp_dso_open_module,
		[LP_DSO_JIT] = lp_dso_open_jit,
	};

	if (!dso->was_opened && openers[dso->kind])
		dso->failure = openers[dso->kind](dso);
	dso->was_opened = true;
}

static void report(struct lp_dso_state *dso, enum lp_notice_level level, const char *lack, const struct lp_error *err)
{
	struct lp_symbolizer *symbolizer = dso->symbolizer;

	pthread_mutex_lock(&symbolizer->lock);
	bool has_new_hint = err->hint && lp_map_add(&symbolizer->hints, err->hint, strlen(err->hint));

	lp_notice(symbolizer->notices, level, "no %s for %s: %s%s%s", lack, dso->dso.name, err->message,
		  has_new_hint ? "\n" : "", has_new_hint ? err->hint : "");
	pthread_mutex_unlock(&symbolizer->lock);
}

void lp_dso_report_failure(struct lp_dso_state *dso)
{
	LP_SCOPED(lp_error) *err = LP_TAKE(dso->failure);

	if (err)
		report(dso, LP_WARNING, "symbols", err);
}

static bool link_address_of(const struct lp_dso_state *dso, uint64_t offset, uint64_t *link_address)
{
	if (!dso->binary)
		return false;
	if (dso->kind == LP_DSO_MODULE)
		return lp_module_link_address(dso->binary, offset, link_address);
	if (dso->kind != LP_DSO_KERNEL)
		return lp_binary_link_address(dso->binary, offset, link_address);
	*link_address = dso->link_base + offset;
	return true;
}

static struct lp_linked_symbol linked(struct lp_dso_state *dso, const struct lp_symbol *symbol)
{
	const char *name =
		symbol->kind == LP_SYMBOL_PLT ? lp_arena_format(&dso->arena, "%s@plt", symbol->name) : symbol->name;

	return (struct lp_linked_symbol){ name, symbol->link_address, symbol->size };
}

static const struct lp_symbol *origin_of(struct lp_binary *binary, const struct lp_symbol *symbol)
{
	const struct lp_symbol *origin = lp_binary_clone_origin(binary, symbol);

	/* The function may be better known by an alias. */
	return origin == symbol ? symbol : lp_binary_symbol_at(binary, origin->link_address) ?: origin;
}

/* Having no debug information is usual. Having some that cannot be used is worth a word. */
static void report_unusable_dwarf(struct lp_dso_state *dso)
{
	Dwarf *dwarf;
	LP_SCOPED(lp_error) *err = lp_binary_dwarf(dso->binary, &dwarf);

	dso->were_lines_sought = true;
	if (err)
		report(dso, lp_binary_has_debug_file(dso->binary) ? LP_WARNING : LP_DETAIL, "source lines", err);
}

struct lp_frame_finder *lp_dso_frames(struct lp_dso_state *dso)
{
	if (!dso->frames)
		dso->frames = lp_frame_finder_new(dso->binary, lp_dso_binary_options(dso).notices);
	return dso->frames;
}

static void describe_from_binary(struct lp_dso_state *dso, bool with_lines, struct lp_description *description)
{
	const struct lp_symbol *symbol = lp_binary_symbol_at(dso->binary, description->address);

	if (symbol) {
		description->symbol = linked(dso, symbol);
		description->origin = linked(dso, origin_of(dso->binary, symbol));
	}
	if (with_lines && !dso->were_lines_sought)
		report_unusable_dwarf(dso);
	if (with_lines)
		description->frames = lp_frames_at(lp_dso_frames(dso), description->address);
}

struct lp_description lp_dso_describe(struct lp_dso_state *dso, struct lp_symbolized_place place, bool with_lines)
{
	const struct lp_description *kept = lp_map_find(&dso->kept_descriptions, &place, sizeof(place));
	struct lp_description description = { .address = place.offset + (dso->dso.is_kernel ? dso->runtime_base : 0) };

	if (kept)
		return *kept;
	lp_dso_open(dso);
	if (link_address_of(dso, place.offset, &description.address)) {
		describe_from_binary(dso, with_lines && !place.is_data, &description);
		return description;
	}
	if (dso->kallsyms)
		description.symbol = lp_kallsyms_symbol(dso, place.offset);
	else if (dso->kind == LP_DSO_JIT)
		description.symbol = lp_jit_symbol(dso, place.offset);
	else if (dso->kind == LP_DSO_ONE_SYMBOL)
		description.symbol = (struct lp_linked_symbol){ dso->dso.path, dso->runtime_base, dso->size };
	description.origin = description.symbol;
	return description;
}

void lp_dso_expect_lines(struct lp_dso_state *dso, const struct lp_address_ranges *offsets)
{
	LP_EACH(range, offsets) {
		struct lp_symbolized_place place = { .offset = range->start };
		uint64_t link_address;

		if (lp_map_find(&dso->kept_descriptions, &place, sizeof(place)))
			continue;
		lp_dso_open(dso);
		if (link_address_of(dso, place.offset, &link_address))
			lp_frames_expect(lp_dso_frames(dso), link_address);
	}
	if (dso->frames)
		lp_frames_read_expected(dso->frames);
}

/* The dynamic linker's entry code, which runs the constructors of libraries, has no CFI to say that it is outermost. */
static const struct lp_cfi_row *row_of_entry_code(struct lp_binary *binary, uint64_t link_address)
{
	static const struct lp_cfi_row outermost;
	const struct lp_symbol *symbol = lp_binary_symbol_at(binary, link_address);

	return symbol && (strcmp(symbol->name, "_start") == 0 || strcmp(symbol->name, "_dl_start_user") == 0)
		       ? &outermost
		       : NULL;
}

const struct lp_cfi_row *lp_dso_cfi(struct lp_dso_state *dso, uint64_t offset)
{
	uint64_t link_address;

	lp_dso_open(dso);
	if (!link_address_of(dso, offset, &link_address))
		return NULL;
	return lp_binary_cfi_at(dso->binary, link_address) ?: row_of_entry_code(dso->binary, link_address);
}
