/* Machine code and labels, from a dso's file or from the running kernel. */
#include "code.h"
#include "dso.h"

#include "internal/dwarf/symbols.h"

#include <sys/stat.h>

enum { MAX_FUNCTION_SIZE = 16 << 20 };

static struct lp_dso_state *opened(const struct lp_dso *dso)
{
	lp_dso_open(lp_dso_state(dso));
	return lp_dso_state(dso);
}

/* The kernel may have been booted again since, at another address. */
static uint64_t address_in_kallsyms(const struct lp_dso_state *dso, uint64_t address)
{
	return address - dso->runtime_base + dso->kallsyms_base;
}

struct lp_error *lp_dso_read_code(const struct lp_function *symbol, struct lp_text *out, const struct lp_arch **arch)
{
	struct lp_dso_state *dso = opened(symbol->dso);
	size_t size = LP_MIN(symbol->size, MAX_FUNCTION_SIZE);

	*arch = dso->binary ? lp_binary_arch(dso->binary) : lp_arch_host();
	if (!*arch)
		return lp_error_new(LP_UNSUPPORTED, "%s is for a processor that lineprobe cannot decode",
				    dso->dso.path);
	if (dso->binary) {
		struct lp_bytes code = lp_binary_bytes_at(dso->binary, symbol->link_address);
		size_t end = size ?: 1;

		/* A symbol without a size reaches to the next. */
		while (!size && end < code.size &&
		       lp_binary_symbol_at(dso->binary, symbol->link_address + end) ==
			       lp_binary_symbol_at(dso->binary, symbol->link_address))
			end++;
		lp_text_bytes(out, code.data, LP_MIN(end, code.size));
		return NULL;
	}
	if (dso->kind == LP_DSO_JIT || dso->kind == LP_DSO_ONE_SYMBOL)
		return lp_error_new(LP_UNAVAILABLE, "code that was made at run time is in no file");
	if (dso->kallsyms && lp_dso_is_running_here(dso))
		return lp_kernel_read_memory(address_in_kallsyms(dso, symbol->link_address), size, out);
	return lp_error_new(LP_NOT_FOUND, "they are read from %s, which is not here", dso->dso.path);
}

static void add_label(struct lp_text *out, const char *linkage_name, const char *suffix, uint64_t offset)
{
	LP_SCOPED_FREE char *name = lp_demangle(linkage_name, false);

	lp_text_printf(out, "%s%s%s", name ?: linkage_name,
		       name ? linkage_name + lp_clone_stem_length(linkage_name) : "", suffix);
	if (offset)
		lp_text_printf(out, "+%llu", (unsigned long long)offset);
}

void lp_dso_label(const struct lp_dso *dso, uint64_t address, struct lp_text *out)
{
	struct lp_dso_state *state = opened(dso);
	const struct lp_symbol *symbol = state->binary ? lp_binary_symbol_at(state->binary, address) : NULL;
	const struct lp_kernel_symbol *listed =
		state->kallsyms ? lp_kallsyms_at(state->kallsyms, address_in_kallsyms(state, address)) : NULL;

	if (symbol)
		add_label(out, symbol->name, symbol->kind == LP_SYMBOL_PLT ? "@plt" : "",
			  address - symbol->link_address);
	else if (listed)
		add_label(out, listed->name, "", address_in_kallsyms(state, address) - listed->runtime_address);
}

struct lp_source_frame lp_dso_line(const struct lp_dso *dso, uint64_t address)
{
	struct lp_dso_state *state = opened(dso);
	struct lp_source_frames frames =
		state->binary ? lp_frames_at(lp_dso_frames(state), address) : (struct lp_source_frames){ 0 };

	if (!frames.count || !frames.items[0].file || !frames.items[0].line)
		return (struct lp_source_frame){ 0 };
	struct lp_source_frame frame = frames.items[0];

	frame.file = lp_symbolizer_path(state->symbolizer, frame.file)->text;
	return frame;
}

bool lp_dso_is_unlinked(const struct lp_dso *dso)
{
	return opened(dso)->kind == LP_DSO_MODULE && opened(dso)->binary;
}

int64_t lp_dso_modified(const struct lp_dso *dso)
{
	struct stat status;

	return opened(dso)->binary && fstat(lp_binary_fd(opened(dso)->binary), &status) == 0 ? status.st_mtime : 0;
}
