/* Symbols of the kernel and its modules: from vmlinux and .ko files, or else from kallsyms. */
#include "dso.h"

#include "internal/base/string.h"
#include "internal/dwarf/symbols.h"

#include <ctype.h>

enum { PAGE = 4096 };

static const char unknown_release[] = "unknown";

static const char *release_of(const struct lp_dso_state *dso)
{
	return dso->header && dso->header->release && !dso->dso.is_guest ? dso->header->release : unknown_release;
}

static const char *named_kallsyms(const struct lp_dso_state *dso)
{
	const struct lp_symbol_options *options = &dso->symbolizer->options;

	return dso->dso.is_guest ? options->guest_kallsyms : options->kallsyms;
}

/* Without its brackets, for the caller to free; NULL for the kernel itself. */
static char *module_name(const struct lp_dso_state *dso)
{
	const char *name = dso->dso.name + (dso->dso.name[0] == '[');

	return dso->kind == LP_DSO_MODULE ? lp_strndup(name, strcspn(name, "]")) : NULL;
}

bool lp_dso_is_running_here(const struct lp_dso_state *dso)
{
	LP_SCOPED_FREE char *module = module_name(dso);

	if (dso->dso.is_guest)
		return false;
	if (!dso->dso.build_id.size)
		return lp_dso_ran_on_this_kernel(dso);

	struct lp_build_id running = lp_kernel_build_id(module);

	return lp_build_id_matches(&dso->dso.build_id, &running);
}

static const struct lp_kallsyms *kallsyms_for(struct lp_dso_state *dso)
{
	struct lp_symbolizer *symbolizer = dso->symbolizer;
	struct lp_kallsyms_file *file = dso->dso.is_guest ? &symbolizer->guest_kallsyms : &symbolizer->kallsyms;

	if (!named_kallsyms(dso) && !lp_dso_is_running_here(dso))
		return NULL;
	pthread_mutex_lock(&symbolizer->lock);
	if (!file->was_read)
		lp_error_free(lp_kallsyms_read(NULL, &file->symbols));
	file->was_read = true;
	pthread_mutex_unlock(&symbolizer->lock);
	return &file->symbols;
}

static bool is_of_module(const struct lp_kernel_symbol *symbol, const char *module)
{
	return symbol->module && module ? strcmp(symbol->module, module) == 0 : symbol->module == module;
}

/* kallsyms may come from another boot, with everything elsewhere, so it is only used relative to a base. */
static bool attach_kallsyms(struct lp_dso_state *dso)
{
	LP_SCOPED_FREE char *module = module_name(dso);
	const struct lp_kallsyms *kallsyms = kallsyms_for(dso);

	if (!kallsyms)
		return false;
	LP_EACH(symbol, kallsyms) {
		if (!symbol->runtime_address || !is_of_module(symbol, module))
			continue;
		if (module ? tolower(symbol->type) != 't' : dso->anchor && strcmp(symbol->name, dso->anchor) != 0)
			continue;
		dso->kallsyms = kallsyms;
		dso->kallsyms_base = module	   ? symbol->runtime_address & -(uint64_t)PAGE
				     : dso->anchor ? symbol->runtime_address
						   : 0;
		return true;
	}
	return false;
}

static bool is_better_known(const struct lp_kernel_symbol *a, const struct lp_kernel_symbol *b)
{
	return (LP_COMPARE(!isupper(a->type), !isupper(b->type)) ?: lp_compare_aliases(a->name, b->name)) < 0;
}

struct lp_linked_symbol lp_kallsyms_symbol(const struct lp_dso_state *dso, uint64_t offset)
{
	LP_SCOPED_FREE char *module = module_name(dso);
	const struct lp_kernel_symbol *first = dso->kallsyms->items, *end = first + dso->kallsyms->count;
	const struct lp_kernel_symbol *best = lp_kallsyms_at(dso->kallsyms, dso->kallsyms_base + offset), *next = best;

	if (!best || !is_of_module(best, module))
		return (struct lp_linked_symbol){ 0 };
	uint64_t start = best->runtime_address;

	while (next > first && next[-1].runtime_address == start)
		next--;
	for (; next < end && next->runtime_address == start; next++)
		if (is_better_known(next, best))
			best = next;

	/* The last symbol of a module, or of the kernel, is taken to end with the page after its own. */
	uint64_t size =
		next < end && is_of_module(next, module) ? next->runtime_address - start : 2 * PAGE - start % PAGE;

	if (dso->kallsyms_base + offset - start >= size)
		return (struct lp_linked_symbol){ 0 };
	return (struct lp_linked_symbol){ best->name, start - dso->kallsyms_base + dso->runtime_base, size };
}

static struct lp_error *open_vmlinux(struct lp_dso_state *dso, const char *named)
{
	struct lp_binary_options options = lp_dso_binary_options(dso);
	LP_SCOPED(lp_binary) *vmlinux = NULL;

	if (!named && !dso->dso.build_id.size && release_of(dso) == unknown_release)
		return lp_error_new(LP_UNAVAILABLE, "the capture does not say which kernel ran");
	if (!named && !dso->anchor)
		return lp_error_new(LP_UNAVAILABLE, "the capture does not say where the kernel was loaded");
	LP_TRY(named ? lp_binary_open(named, &options, &vmlinux)
		     : lp_binary_find_kernel(release_of(dso), &options, &vmlinux));
	LP_EACH(symbol, lp_binary_symbols(vmlinux)) {
		if (!dso->anchor || strcmp(symbol->name, dso->anchor) == 0) {
			dso->link_base = dso->anchor ? symbol->link_address : 0;
			dso->binary = LP_TAKE(vmlinux);
			return NULL;
		}
	}
	return lp_error_new(LP_MISMATCH, "%s has no symbol %s", lp_binary_name(vmlinux), dso->anchor ?: "table");
}

struct lp_error *lp_dso_open_kernel(struct lp_dso_state *dso)
{
	const struct lp_symbol_options *options = &dso->symbolizer->options;
	const char *named = dso->dso.is_guest ? options->guest_vmlinux : options->vmlinux;

	if (!named && named_kallsyms(dso) && attach_kallsyms(dso))
		return NULL;
	LP_SCOPED(lp_error) *err = open_vmlinux(dso, named);

	if (err && !attach_kallsyms(dso))
		return lp_error_hint(LP_TAKE(err), "name its symbols with %s",
				     dso->dso.is_guest ? "--guestvmlinux or --guestkallsyms"
						       : "--vmlinux or --kallsyms, or report as root");
	if (err)
		lp_notice(dso->symbolizer->notices, named ? LP_WARNING : LP_DETAIL,
			  "%s; kernel symbols come from kallsyms, without source lines", err->message);
	return NULL;
}

struct lp_error *lp_dso_open_module(struct lp_dso_state *dso)
{
	struct lp_binary_options options = lp_dso_binary_options(dso);
	LP_SCOPED_FREE char *module = module_name(dso);

	if (named_kallsyms(dso) && attach_kallsyms(dso))
		return NULL;
	if (dso->dso.path[0] == '/')
		lp_error_free(lp_dso_open_file(dso));
	LP_SCOPED(lp_error) *err =
		dso->binary ? NULL : lp_binary_find_module(release_of(dso), module, &options, &dso->binary);

	return err && !attach_kallsyms(dso) ? LP_TAKE(err) : NULL;
}

/* The kernel packs a module's lasting code sections in the order of the file, from the module's address. */
bool lp_module_link_address(struct lp_binary *module, uint64_t offset, uint64_t *link_address)
{
	struct lp_section section;
	uint64_t start = 0;

	for (size_t i = 0; lp_binary_section(module, i, &section); i++) {
		if (!section.is_code || lp_starts_with(section.name, ".init"))
			continue;
		start += section.alignment ? -start % section.alignment : 0;
		if (offset - start < section.size) {
			*link_address = section.link_address + offset - start;
			return true;
		}
		start += section.size;
	}
	return false;
}
