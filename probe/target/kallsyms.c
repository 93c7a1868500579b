/* Sites in a kernel or module that has no debug file, from the running kernel's own symbols. */
#include "kernel.h"

#include "internal/base/string.h"

#include <fnmatch.h>
#include <inttypes.h>

static struct lp_error *load_symbols(struct lp_kernel_target *kernel)
{
	return kernel->kallsyms.count ? NULL : lp_kallsyms_read(NULL, &kernel->kallsyms);
}

const struct lp_namesakes *lp_kernel_symbols_named(struct lp_target *target, const char *name)
{
	struct lp_map *names = &target->kernel->live_names;

	if (!names->value_size) {
		*names = LP_MAP_OF(struct lp_namesakes);
		lp_error_free(load_symbols(target->kernel));
		LP_EACH(symbol, &target->kernel->kallsyms) {
			struct lp_namesakes *head = lp_map_insert(names, symbol->name, strlen(symbol->name), NULL);

			head->next = head->symbol ? lp_arena_copy(&target->arena, head, sizeof(*head)) : NULL;
			head->symbol = symbol;
		}
	}
	return lp_map_find(names, name, strlen(name));
}

/* The kernel as a target takes in its modules. Padding, labels of sections and code made at run time are left out. */
bool lp_kernel_target_has(const struct lp_target *target, const struct lp_kernel_symbol *function)
{
	const char *module = function->module ?: "";

	if (!strchr("tTwW", function->type) || lp_starts_with(function->name, "__pfx_"))
		return false;
	if (target->kind == LP_TARGET_MODULE)
		return strcmp(module, target->name) == 0;
	return strcmp(module, "bpf") != 0 && !lp_starts_with(module, "__builtin__");
}

static uint64_t address_of(struct lp_target *target, const char *name)
{
	const struct lp_namesakes *found = lp_kernel_symbols_named(target, name);

	return found ? found->symbol->runtime_address : 0;
}

static struct lp_error *addresses_hidden(const char *what)
{
	return lp_error_hint(lp_error_new(LP_PRIVILEGE, "%s, and the kernel hides its addresses", what),
			     "run this with sudo, with the sysctl kernel.kptr_restrict below 2");
}

static struct lp_error *write_place(struct lp_target *target, const struct lp_kernel_symbol *symbol, uint64_t offset,
				    struct lp_text *out)
{
	size_t rivals = 0;

	for (const struct lp_namesakes *it = lp_kernel_symbols_named(target, symbol->name); it; it = it->next)
		rivals += it->symbol != symbol &&
			  (!symbol->module || strcmp(it->symbol->module ?: "", symbol->module) == 0);
	if (!rivals)
		lp_text_printf(out, "%s%s%s+%" PRIu64, symbol->module ?: "", symbol->module ? ":" : "", symbol->name,
			       offset);
	else if (!symbol->runtime_address)
		return addresses_hidden("several functions have this name");
	else if (symbol->module)
		lp_text_printf(out, "0x%" PRIx64, symbol->runtime_address + offset);
	else
		lp_text_printf(out, "%s+%" PRIu64, target->arch->kernel_anchor,
			       symbol->runtime_address + offset - address_of(target, target->arch->kernel_anchor));
	return NULL;
}

/* A site's function has this name, or is a clone of it. Where addresses are hidden, all are 0. */
struct lp_error *lp_kallsyms_place(struct lp_target *target, const struct lp_site *site, struct lp_text *out)
{
	const char *name = site->frames.items[0].function;
	size_t length = strlen(name);

	LP_EACH(symbol, &target->kernel->kallsyms)
		if (symbol->runtime_address == site->function_entry && strncmp(symbol->name, name, length) == 0 &&
		    symbol->name[length] == (site->is_clone ? '.' : '\0') && lp_kernel_target_has(target, symbol))
			return write_place(target, symbol, site->link_address - site->function_entry, out);
	return lp_error_new(LP_NOT_FOUND, "the running kernel has no function '%s'", name);
}

/* How much of the symbol's name the point asks for: all, that of the function it is a clone of, or none. */
static size_t matched_length(const struct lp_point *point, const char *name)
{
	size_t length = strlen(name), stem = strcspn(name, ".");

	if (strcmp(point->function, name) == 0)
		return length;
	/* These parts are entered from the function's main body, which has had its hit by then. */
	if (point->kind == LP_POINT_OFFSET || (stem < length && (strstr(name, ".cold") || strstr(name, ".part"))))
		return 0;
	if (!point->function_glob)
		return strlen(point->function) == stem && strncmp(point->function, name, stem) == 0 ? stem : 0;
	LP_SCOPED_FREE char *function = lp_strndup(name, stem);

	return fnmatch(point->function_glob, function, 0) == 0 ? stem : 0;
}

static void add_site(const struct lp_kernel_symbol *symbol, size_t name_length, enum lp_site_kind kind, uint64_t offset,
		     struct lp_sites *sites)
{
	struct lp_source_frame *frame = LP_ARENA_NEW(&sites->arena, struct lp_source_frame);

	frame->function = lp_arena_strndup(&sites->arena, symbol->name, name_length);
	LP_PUSH(sites, { .kind = kind,
			 .link_address = symbol->runtime_address + offset,
			 .value_address = symbol->runtime_address + offset,
			 .view = LP_LAST_VIEW,
			 .function_entry = symbol->runtime_address,
			 .is_at_entry = offset == 0,
			 .is_clone = symbol->name[name_length] != '\0',
			 .frames = { frame, 1 } });
}

static struct lp_error *add_function(struct lp_target *target, const struct lp_point *point,
				     const struct lp_kernel_symbol *symbol, size_t name_length, struct lp_sites *sites)
{
	uint64_t entry = symbol->runtime_address;

	if (point->kind != LP_POINT_OFFSET) {
		add_site(symbol, name_length, point->kind == LP_POINT_RETURN ? LP_SITE_RETURN : LP_SITE_ENTRY, 0,
			 sites);
		return NULL;
	}
	/* The kernel checks that an instruction starts there, but would let the offset run into the next function. */
	const struct lp_kernel_symbol *holder = lp_kallsyms_at(&target->kernel->kallsyms, entry + point->number);

	if (point->number && !entry)
		return addresses_hidden("an offset must be checked against the function's size");
	if (entry && (!holder || holder->runtime_address != entry))
		return lp_error_at(LP_NO_CODE, point->number_column, "the offset is past the end of %s", symbol->name);
	add_site(symbol, name_length, LP_SITE_ADDRESS, point->number, sites);
	return NULL;
}

struct lp_error *lp_target_hint_elsewhere(struct lp_target *target, const char *function, struct lp_error *err)
{
	if (target->kind != LP_TARGET_KERNEL || !target->kernel->is_running)
		return err;
	for (const struct lp_namesakes *it = lp_kernel_symbols_named(target, function); it; it = it->next)
		if (it->symbol->module && lp_kernel_target_has(target, it->symbol))
			return lp_error_hint(err, "it is in a module: add --module %s", it->symbol->module);
	return lp_error_hint(err, "for a function of a program or a library, give the file with -x FILE");
}

static struct lp_error *no_function(struct lp_target *target, const struct lp_point *point, bool was_freed)
{
	if (was_freed)
		return lp_error_at(LP_NO_CODE, point->column, "'%s' is init text, which the kernel frees after boot",
				   point->function);
	LP_SCOPED(lp_error) *missing = lp_target_needs_debug(target, "a function that is always inlined");
	struct lp_error *err = lp_error_at(LP_NOT_FOUND, point->column, "%s%s has no function '%s'",
					   target->kind == LP_TARGET_MODULE ? "module " : "the running ", target->name,
					   point->function);

	lp_error_hint(lp_target_hint_elsewhere(target, point->function, err), "'probe -F' lists the functions");
	return lp_error_hint(err, "%s\n%.*s", missing->message, (int)strcspn(missing->hint, "\n"), missing->hint);
}

static struct lp_error *resolve_function(struct lp_target *target, const struct lp_point *point, struct lp_sites *sites)
{
	const struct lp_kallsyms *symbols = &target->kernel->kallsyms;
	uint64_t init_start = address_of(target, "_sinittext"), init_end = address_of(target, "_einittext");
	bool was_freed = false;

	LP_EACH(symbol, symbols) {
		size_t length = lp_kernel_target_has(target, symbol) ? matched_length(point, symbol->name) : 0;
		uint64_t entry = symbol->runtime_address;

		if (!length || (entry && sites->count && sites->items[sites->count - 1].function_entry == entry))
			continue;
		if (entry >= init_start && entry < init_end)
			was_freed = true;
		else
			LP_TRY(add_function(target, point, symbol, length, sites));
	}
	return sites->count ? NULL : no_function(target, point, was_freed);
}

static struct lp_error *resolve_address(struct lp_target *target, const struct lp_point *point, struct lp_sites *sites)
{
	const struct lp_kernel_symbol *symbol = lp_kallsyms_at(&target->kernel->kallsyms, point->number);

	if (!symbol || !lp_kernel_target_has(target, symbol))
		return lp_error_hint(
			lp_error_at(LP_NO_CODE, point->column, "no function of the kernel is at this address"),
			"with no vmlinux, addresses are those of /proc/kallsyms");
	add_site(symbol, strlen(symbol->name), LP_SITE_ADDRESS, point->number - symbol->runtime_address, sites);
	return NULL;
}

struct lp_error *lp_target_resolve_kallsyms(struct lp_target *target, const struct lp_point *point,
					    struct lp_sites *sites)
{
	if (point->kind == LP_POINT_MARK)
		return lp_error_hint(lp_error_at(LP_NOT_FOUND, point->column, "the kernel has no USDT marks"),
				     "give the program with -x FILE, or record a tracepoint with -e GROUP:NAME");
	bool is_entry_line = point->kind == LP_POINT_RELATIVE_LINE && point->number == 0;

	if (point->file || point->pattern || (point->kind == LP_POINT_RELATIVE_LINE && !is_entry_line)) {
		struct lp_error *err = lp_target_needs_debug(target, "a source line or file");

		err->column = point->number_column ?: point->file_column;
		return err;
	}
	LP_TRY(load_symbols(target->kernel));
	return point->function ? resolve_function(target, point, sites) : resolve_address(target, point, sites);
}

struct lp_error *lp_target_kallsyms_functions(struct lp_target *target, struct lp_strings *names)
{
	LP_TRY(load_symbols(target->kernel));
	LP_EACH(symbol, &target->kernel->kallsyms)
		if (lp_kernel_target_has(target, symbol))
			LP_PUSH(names, symbol->name);
	return NULL;
}

struct lp_error *lp_target_needs_debug(const struct lp_target *target, const char *what)
{
	const struct lp_error *cause = target->kernel->no_binary;
	struct lp_error *err = lp_error_new(LP_NO_DEBUG, "%s needs debug information: %s", what, cause->message);

	if (cause->hint && strstr(cause->hint, "linux-image-"))
		lp_error_hint(err, "%s", cause->hint);
	else
		lp_error_hint(err, "install the kernel's debug package (linux-image-%s-dbg on Debian)",
			      target->kernel->system.release);
	return lp_error_hint(err, "without it, FUNC and FUNC%%return work, with their parameters and $retval");
}
