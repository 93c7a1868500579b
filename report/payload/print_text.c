/* Prints a payload by its tracepoint's print format. */
#include "print_format.h"

#include "../replay/worker.h"
#include "internal/base/escape.h"
#include "internal/report/hit.h"

static void add_names(struct lp_text *out, const struct lp_print_node *node, uint64_t number)
{
	const char *separator = "";

	for (const struct lp_print_node *row = node->operands[1]; row; row = row->operands[0]) {
		bool is_flag = node->operation == LP_NODE_FLAGS;

		if (is_flag ? !row->number || (number & row->number) != row->number : row->number != number)
			continue;
		lp_text_add(out, separator);
		lp_text_add(out, row->text);
		if (!is_flag)
			return;
		separator = node->text;
		number &= ~row->number;
	}
	if (number || node->operation == LP_NODE_SYMBOLIC)
		lp_text_printf(out, "%s0x%jx", separator, (uintmax_t)number);
}

static void add_string(struct lp_printing *printing, struct lp_text *out, const struct lp_print_node *node)
{
	struct lp_value value = lp_print_node_value(printing, node);

	if (node->operation == LP_NODE_STRING)
		lp_text_add(out, node->text);
	else if (node->operation == LP_NODE_CHOICE)
		add_string(printing, out, node->operands[lp_print_node_number(printing, node->operands[0]) ? 1 : 2]);
	else if (node->operation == LP_NODE_FLAGS || node->operation == LP_NODE_SYMBOLIC)
		add_names(out, node, lp_print_node_number(printing, node->operands[0]));
	else if (value.kind == LP_VALUE_STRING)
		lp_text_bytes(out, value.text, value.length);
	else
		printing->has_failed = true;
}

/* The kernel's %ps is a symbol's name, and %pS has the offset too; %pf and %pF are their old spellings. */
static void add_pointer(struct lp_printing *printing, struct lp_text *out, uint64_t runtime_address, char extension)
{
	const struct lp_location *location =
		extension && strchr("sSfF", extension)
			? lp_worker_resolve_anywhere(printing->worker, runtime_address, LP_ADDRESS_CODE)
			: NULL;

	if (!location || !location->symbol)
		lp_text_printf(out, runtime_address ? "0x%jx" : "(nil)", (uintmax_t)runtime_address);
	else
		lp_text_printf(out, strchr("SF", extension) ? "%s+0x%jx" : "%s", location->symbol->name,
			       (uintmax_t)location->symbol_offset);
}

static void add_conversion(struct lp_printing *printing, struct lp_text *out, const struct lp_print_piece *piece)
{
	LP_SCOPED(lp_text) string = { 0 };
	uint64_t number = piece->letter == 's' ? 0 : lp_print_node_number(printing, piece->argument);

	if (piece->letter == 's')
		add_string(printing, &string, piece->argument);
	else if (piece->letter == 'c')
		lp_text_char(&string, (char)number);
	else if (piece->letter == 'p')
		add_pointer(printing, &string, number, piece->extension);
	if (strchr("csp", piece->letter))
		lp_text_printf(out, piece->conversion, lp_text_string(&string));
	else
		lp_text_printf(out, piece->conversion,
			       (long long)lp_print_narrow(number, piece->bits, strchr("di", piece->letter)));
}

static bool print_by_format(struct lp_text *out, struct lp_worker *worker)
{
	struct lp_printing printing = { worker, .has_failed = !worker->layout->print_format };
	LP_SCOPED(lp_text) text = { 0 };

	for (const struct lp_print_piece *piece = worker->layout->print_format; piece; piece = piece->next) {
		lp_text_add(&text, piece->text);
		if (piece->argument)
			add_conversion(&printing, &text, piece);
	}
	if (!printing.has_failed)
		lp_escape_terminal(out, text.data, text.size);
	return !printing.has_failed;
}

void lp_hit_payload_text(struct lp_text *out, struct lp_hit *hit)
{
	struct lp_worker *worker = lp_worker_of(hit);
	const struct lp_payload_layout *layout = worker->layout;
	bool is_probe = layout->probe_ip || layout->probe_function;

	if (print_by_format(out, worker))
		return;
	if (is_probe) {
		lp_text_char(out, '(');
		lp_text_hex(out, worker->runtime_probed_address);
		if (layout->probe_return_ip) {
			lp_text_add(out, " <- ");
			lp_text_hex(out, lp_payload_number(layout, layout->probe_return_ip, worker->sample.raw));
		}
		lp_text_char(out, ')');
		lp_hit_values_text(out, hit);
	} else {
		lp_fields_text(out, lp_hit_fields(hit));
	}
}
