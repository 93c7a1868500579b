/* Naming kernel code and data to tracefs, in ways that survive KASLR and symbols that share a name. */
#include "kernel.h"

#include "internal/base/file.h"
#include "internal/base/string.h"
#include "internal/dwarf/symbols.h"

#include <errno.h>
#include <inttypes.h>

/* The whole image moves as one, so any address in it is the anchor and a distance. */
static struct lp_error *write_from_text(struct lp_target *target, uint64_t link_address, struct lp_text *out)
{
	const char *anchor = target->arch->kernel_anchor;
	uint64_t *text = &target->kernel->text_link_address;
	const struct lp_symbol *symbol = *text ? NULL : lp_binary_symbol_named(target->binary, anchor, NULL);

	if (symbol)
		*text = symbol->link_address;
	if (!*text)
		return lp_error_new(LP_CORRUPT, "%s has no symbol %s", lp_binary_name(target->binary), anchor);
	if (link_address < *text)
		return lp_error_new(LP_UNAVAILABLE, "it is outside the kernel's image, as per-CPU variables are");
	lp_text_printf(out, "%s+%" PRIu64, anchor, link_address - *text);
	return NULL;
}

/* kallsyms leaves out local labels and mapping symbols, and tracefs would misread punctuation. */
static bool can_anchor(struct lp_target *target, const struct lp_symbol *symbol)
{
	const char *name = symbol->name;

	return (symbol->kind == LP_SYMBOL_FUNCTION || symbol->kind == LP_SYMBOL_DATA) && name[0] > '9' &&
	       !name[strspn(name, LP_NAME_CHARACTERS ".")] &&
	       *(const size_t *)lp_map_find(&target->kernel->own_names, name, strlen(name)) == 1;
}

static const struct lp_symbols *module_symbols(struct lp_target *target)
{
	const struct lp_symbols *symbols = lp_binary_symbols(target->binary);
	struct lp_map *names = &target->kernel->own_names;

	if (names->values.count)
		return symbols;
	*names = LP_MAP_OF(size_t);
	LP_EACH(symbol, symbols)
		++*(size_t *)lp_map_insert(names, symbol->name, strlen(symbol->name), NULL);
	return symbols;
}

/* Each section of a module moves by itself, and an offset cannot be negative: take the last unique name before. */
static struct lp_error *write_module_place(struct lp_target *target, uint64_t link_address, struct lp_text *out)
{
	const struct lp_symbol *anchor = NULL;
	const struct lp_section *section = lp_binary_section_at(target->binary, link_address);

	if (!section)
		return lp_error_new(LP_NO_CODE, "module %s has no code at %#" PRIx64, target->name, link_address);
	LP_EACH(symbol, module_symbols(target))
		if (symbol->link_address >= (anchor ? anchor->link_address + 1 : section->link_address) &&
		    symbol->link_address <= link_address && can_anchor(target, symbol))
			anchor = symbol;
	if (!anchor)
		return lp_error_new(LP_UNSUPPORTED,
				    "no symbol of module %s names this place to the kernel unmistakably", target->name);
	lp_text_printf(out, "%s:%s+%" PRIu64, target->name, anchor->name, link_address - anchor->link_address);
	return NULL;
}

struct lp_error *lp_kernel_place(struct lp_target *target, const struct lp_site *site, struct lp_text *out)
{
	if (!target->binary)
		return lp_kallsyms_place(target, site, out);
	if (target->kind == LP_TARGET_MODULE)
		return write_module_place(target, site->link_address, out);
	return write_from_text(target, site->link_address, out);
}

static bool is_named_elsewhere(struct lp_target *target, const char *name)
{
	if (!target->kernel->is_running)
		return false;
	for (const struct lp_namesakes *it = lp_kernel_symbols_named(target, name); it; it = it->next)
		if (strcmp(it->symbol->module ?: "", target->name) != 0)
			return true;
	return false;
}

/* @SYMBOL takes no module, so the name must be unique in the whole kernel. Any in the same section will do. */
static struct lp_error *write_module_data(struct lp_target *target, uint64_t link_address, struct lp_text *out)
{
	const struct lp_symbol *anchor = NULL;
	const struct lp_section *section = lp_binary_section_at(target->binary, link_address);

	if (!section || strstr(section->name, "percpu") || lp_starts_with(section->name, ".init"))
		return lp_error_new(LP_UNAVAILABLE, "it is per CPU, or is freed once the module has loaded");
	LP_EACH(symbol, module_symbols(target)) {
		bool is_better = !anchor || link_address - symbol->link_address < symbol->size;

		if (is_better && symbol->link_address - section->link_address < section->size &&
		    can_anchor(target, symbol) && !is_named_elsewhere(target, symbol->name))
			anchor = symbol;
	}
	if (!anchor)
		return lp_error_new(LP_UNAVAILABLE, "no symbol of the module names it to the kernel unmistakably");
	lp_text_printf(out, "%s%+" PRId64, anchor->name, (int64_t)(link_address - anchor->link_address));
	return NULL;
}

struct lp_error *lp_kernel_global(struct lp_target *target, uint64_t link_address, struct lp_text *out)
{
	if (!target->binary)
		return lp_target_needs_debug(target, "a global variable");
	lp_text_char(out, '@');
	if (target->kind == LP_TARGET_MODULE)
		return write_module_data(target, link_address, out);
	return write_from_text(target, link_address, out);
}

/* Whether a list of the kernel's has the name as a word of its own. */
static bool lists_function(struct lp_text *list, const char *name)
{
	const char *text = lp_text_string(list);

	for (const char *at = text; *name && (at = strstr(at, name)); at++)
		if ((at == text || strchr("\n\t", at[-1])) && strchr("\n ", at[strlen(name)]))
			return true;
	return false;
}

static const char *refusal_reason(struct lp_tracefs *tracefs, const char *function, int system_errno)
{
	LP_SCOPED(lp_text) blacklist = { 0 };
	LP_SCOPED(lp_text) traceable = { 0 };

	if (system_errno == EILSEQ)
		return "it is inside an instruction";
	if (system_errno == ENOENT)
		return "the kernel does not know the symbol";
	if (system_errno == EBUSY)
		return "the kernel patches this instruction itself";
	lp_error_free(lp_file_read("/sys/kernel/debug/kprobes/blacklist", 1 << 24, &blacklist));
	if (lists_function(&blacklist, function))
		return "the function is on the kprobe blacklist";
	lp_error_free(lp_tracefs_read(tracefs, "available_filter_functions", &traceable));
	if (traceable.size && !lists_function(&traceable, function))
		return "the function is notrace, and may be on the kprobe blacklist too";
	return "it is a jump label, a static call or a BUG site, or the function is on the kprobe blacklist";
}

void lp_target_explain_refusal(struct lp_target *target, struct lp_tracefs *tracefs, const struct lp_site *site,
			       int system_errno, struct lp_text *out)
{
	const struct lp_symbol *symbol =
		target->binary ? lp_binary_symbol_at(target->binary, site->link_address) : NULL;
	const struct lp_source_frame *frame = &site->frames.items[0];
	const char *function = symbol ? symbol->name : frame->function ?: "";

	lp_text_printf(out, "%s+%" PRIu64, function,
		       site->link_address - (symbol ? symbol->link_address : site->function_entry));
	if (frame->file)
		lp_text_printf(out, " (%s:%u)", lp_basename(frame->file), frame->line);
	lp_text_printf(out, ": %s",
		       refusal_reason(tracefs, function,
				      site->link_address & target->arch->misaligned_bits ? EILSEQ : system_errno));
}
