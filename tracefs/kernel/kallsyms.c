/* The kernel's lists of symbols and of modules. */
#include "internal/tracefs/kernel.h"

#include "internal/base/file.h"

#include <stdio.h>

enum { MAX_LIST_SIZE = 1 << 28 };

/* "ADDRESS TYPE NAME", then perhaps a tab and "[MODULE]". The line is cut into the symbol's strings. */
static bool parse_symbol(char *line, struct lp_kernel_symbol *symbol)
{
	char *rest;

	*symbol = (struct lp_kernel_symbol){ .runtime_address = strtoull(line, &rest, 16) };
	if (rest == line || rest[0] != ' ' || !rest[1] || rest[2] != ' ')
		return false;
	symbol->type = rest[1];
	rest += 3;
	symbol->name = strsep(&rest, "\t \r\n");
	if (rest && *rest++ == '[')
		symbol->module = strsep(&rest, "]");
	return symbol->name[0] && symbol->name[0] != '$'; /* arm64's modules have $x and $d, for code and data */
}

/* Names lie in one buffer, so their addresses keep aliases in the file's order. */
static int by_address(const void *left, const void *right)
{
	const struct lp_kernel_symbol *a = left, *b = right;

	return LP_COMPARE(a->runtime_address, b->runtime_address) ?: LP_COMPARE(a->name, b->name);
}

struct lp_error *lp_kallsyms_read(const char *path, struct lp_kallsyms *symbols)
{
	struct lp_kernel_symbol symbol;

	LP_TRY(lp_file_read(path ?: "/proc/kallsyms", MAX_LIST_SIZE, &symbols->text));
	lp_text_string(&symbols->text);
	for (char *rest = symbols->text.data; rest;)
		if (parse_symbol(strsep(&rest, "\n"), &symbol))
			LP_PUSH(symbols, symbol);
	LP_SORT(symbols, by_address);
	return NULL;
}

const struct lp_kernel_symbol *lp_kallsyms_at(const struct lp_kallsyms *symbols, uint64_t runtime_address)
{
	size_t begun = LP_COUNT_LEADING(symbol, symbols, symbol->runtime_address <= runtime_address);

	return begun && symbols->items[begun - 1].runtime_address ? &symbols->items[begun - 1] : NULL;
}

void lp_kallsyms_release(struct lp_kallsyms *symbols)
{
	LP_RELEASE(symbols);
	lp_text_release(&symbols->text);
}

uint64_t lp_kernel_symbol_address(const char *name)
{
	FILE *file = fopen("/proc/kallsyms", "re");
	LP_SCOPED_FREE char *line = NULL;
	struct lp_kernel_symbol symbol;
	bool found = false;

	if (!file)
		return 0;
	for (size_t capacity = 0; !found && getline(&line, &capacity, file) > 0;)
		found = parse_symbol(line, &symbol) && strcmp(symbol.name, name) == 0;
	fclose(file);
	return found ? symbol.runtime_address : 0;
}

/* "NAME SIZE USERS DEPENDENTS STATE 0xADDRESS" */
static void parse_module(char *line, struct lp_loaded_modules *modules)
{
	const char *name = strsep(&line, " "), *address = line ? strstr(line, " 0x") : NULL;

	if (address)
		LP_PUSH(modules, { name, strtoull(address, NULL, 16), strtoull(line, NULL, 10) });
}

struct lp_error *lp_loaded_modules_read(struct lp_loaded_modules *modules)
{
	LP_SCOPED(lp_error) *err = lp_file_read("/proc/modules", MAX_LIST_SIZE, &modules->text);

	if (err) /* a kernel without modules has no such file */
		return err->cause == LP_NOT_FOUND ? NULL : LP_TAKE(err);
	lp_text_string(&modules->text);
	for (char *rest = modules->text.data; rest;)
		parse_module(strsep(&rest, "\n"), modules);
	return NULL;
}

void lp_loaded_modules_release(struct lp_loaded_modules *modules)
{
	LP_RELEASE(modules);
	lp_text_release(&modules->text);
}
