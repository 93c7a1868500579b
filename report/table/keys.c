/* The sort keys, other than the fields of events. */
#include "keys.h"

#include "../output/text/data_source.h"

static const char unknown[] = "[unknown]";

static struct lp_value number_if(bool is_recorded, uint64_t number)
{
	return is_recorded ? (struct lp_value){ .kind = LP_VALUE_UNSIGNED, .unsigned_number = number }
			   : lp_missing_value();
}

static struct lp_value truth_if(bool is_recorded, bool truth)
{
	return is_recorded ? (struct lp_value){ .kind = LP_VALUE_BOOL, .unsigned_number = truth } : lp_missing_value();
}

static struct lp_value written(struct lp_text *scratch)
{
	return lp_string_value(lp_text_string(scratch));
}

static struct lp_value comm(const struct lp_counted *counted, struct lp_text *scratch)
{
	return lp_string_value(counted->hit->comm);
}

static struct lp_value pid(const struct lp_counted *counted, struct lp_text *scratch)
{
	return number_if(counted->hit->pid >= 0, counted->hit->pid);
}

static struct lp_value tid(const struct lp_counted *counted, struct lp_text *scratch)
{
	return number_if(counted->hit->tid >= 0, counted->hit->tid);
}

static struct lp_value cpu(const struct lp_counted *counted, struct lp_text *scratch)
{
	return number_if(counted->hit->cpu >= 0, counted->hit->cpu);
}

static struct lp_value time_slice(const struct lp_counted *counted, struct lp_text *scratch)
{
	const struct lp_hit *hit = counted->hit;

	return number_if(hit->event->sample_type & PERF_SAMPLE_TIME, hit->time - hit->time % counted->time_quantum);
}

static struct lp_value event(const struct lp_counted *counted, struct lp_text *scratch)
{
	return lp_string_value(counted->hit->event->name);
}

static struct lp_value host(const struct lp_counted *counted, struct lp_text *scratch)
{
	return lp_string_value(counted->hit->host);
}

static struct lp_value all_fields(const struct lp_counted *counted, struct lp_text *scratch)
{
	return *lp_hit_fields(counted->hit);
}

static struct lp_value mispredict(const struct lp_counted *counted, struct lp_text *scratch)
{
	return truth_if(counted->branch->raw.mispredicted || counted->branch->raw.predicted,
			counted->branch->raw.mispredicted);
}

static struct lp_value in_transaction(const struct lp_counted *counted, struct lp_text *scratch)
{
	return truth_if(true, counted->branch->raw.in_transaction);
}

static struct lp_value aborted(const struct lp_counted *counted, struct lp_text *scratch)
{
	return truth_if(true, counted->branch->raw.aborted);
}

static struct lp_value cycles(const struct lp_counted *counted, struct lp_text *scratch)
{
	return number_if(counted->branch->raw.cycles, counted->branch->raw.cycles);
}

static struct lp_value weight(const struct lp_counted *counted, struct lp_text *scratch)
{
	return number_if(counted->hit->event->sample_type & PERF_SAMPLE_WEIGHT_TYPE, counted->hit->weight);
}

static struct lp_value memory_level(const struct lp_counted *counted, struct lp_text *scratch)
{
	return lp_data_source_level(scratch, counted->hit->data_source) ? written(scratch) : lp_missing_value();
}

static struct lp_value memory_snoop(const struct lp_counted *counted, struct lp_text *scratch)
{
	return lp_data_source_snoop(scratch, counted->hit->data_source) ? written(scratch) : lp_missing_value();
}

static struct lp_value memory_tlb(const struct lp_counted *counted, struct lp_text *scratch)
{
	return lp_data_source_tlb(scratch, counted->hit->data_source) ? written(scratch) : lp_missing_value();
}

static struct lp_value memory_locked(const struct lp_counted *counted, struct lp_text *scratch)
{
	const struct lp_hit *hit = counted->hit;

	return truth_if(hit->event->sample_type & PERF_SAMPLE_DATA_SRC && !(hit->data_source & PERF_MEM_S(LOCK, NA)),
			hit->data_source & PERF_MEM_S(LOCK, LOCKED));
}

static struct lp_value dso(const struct lp_frame *frame, struct lp_text *scratch)
{
	return lp_string_value(frame->location->dso ? frame->location->dso->name : unknown);
}

static struct lp_value address(const struct lp_frame *frame)
{
	return (struct lp_value){ .kind = LP_VALUE_POINTER, .unsigned_number = frame->location->address };
}

static struct lp_value sym(const struct lp_frame *frame, struct lp_text *scratch)
{
	return frame->function ? lp_string_value(frame->function->name) : address(frame);
}

static struct lp_value srcline(const struct lp_frame *frame, struct lp_text *scratch)
{
	lp_frame_srcline(scratch, frame);
	return written(scratch);
}

static struct lp_value srcfile(const struct lp_frame *frame, struct lp_text *scratch)
{
	return lp_string_value(lp_frame_short_file(frame) ?: unknown);
}

void lp_frame_relative_line(struct lp_text *out, const struct lp_frame *frame)
{
	const struct lp_function *function = frame->function;

	if (function && function->line && frame->line >= function->line)
		lp_text_printf(out, "%s:%u", function->name, frame->line - function->line);
	else
		lp_frame_srcline(out, frame);
}

static struct lp_value relline(const struct lp_frame *frame, struct lp_text *scratch)
{
	lp_frame_relative_line(scratch, frame);
	return written(scratch);
}

static struct lp_value data_symbol(const struct lp_frame *frame, struct lp_text *scratch)
{
	const struct lp_location *location = frame->location;

	if (!location->symbol)
		return address(frame);
	lp_text_printf(scratch, "%s+0x%lx", location->symbol->name, location->symbol_offset);
	return written(scratch);
}

#define BRANCH_END(end) .subject = (end), .needs_branch = true

static const struct lp_sort_key sort_keys[] = {
	{ "comm", NULL, "Command", "the thread's name", .of_hit = comm },
	{ "pid", NULL, "Pid", "the process", .of_hit = pid },
	{ "tid", NULL, "Tid", "the thread", .of_hit = tid },
	{ "cpu", NULL, "CPU", "the processor", .of_hit = cpu },
	{ "time", NULL, "Time", "slices of --time-quantum", .of_hit = time_slice, .is_time = true },
	{ "event", NULL, "Event", "the probe or event", .of_hit = event },
	{ "host", NULL, "Host", "the machine that made the capture", .of_hit = host },
	{ "dso", NULL, "Shared Object", "the program or library", .of_frame = dso, .is_dso = true },
	{ "sym", "symbol", "Symbol", "the function", .of_frame = sym, .reads = LP_READS_FUNCTION },
	{ "srcline", NULL, "Source:Line", "the file and line", .of_frame = srcline, .is_line = true,
	  .reads = LP_READS_LINE },
	{ "srcfile", NULL, "Source File", "the file", .of_frame = srcfile, .reads = LP_READS_LINE },
	{ "relline", NULL, "Function:Line", "the line within its function, as a spec names it", .of_frame = relline,
	  .reads = LP_READS_LINE },
	{ "caller", NULL, "Caller", "the function that called it", .of_frame = sym, .subject = LP_OF_CALLER,
	  .reads = LP_READS_FUNCTION, .yields_to_field = true },
	{ "parent", NULL, "Parent Symbol", "the innermost function on the stack that matches -p", .of_frame = sym,
	  .subject = LP_OF_PARENT, .reads = LP_READS_FUNCTION },
	{ "trace", "trace_fields", "Fields", "all of the hit's fields together", .of_hit = all_fields,
	  .yields_to_field = true },

	{ "dso_from", NULL, "Source Shared Object", "where a branch left", .of_frame = dso, .is_dso = true,
	  BRANCH_END(LP_OF_BRANCH_SOURCE) },
	{ "dso_to", NULL, "Target Shared Object", "where it went", .of_frame = dso, .is_dso = true,
	  BRANCH_END(LP_OF_BRANCH_TARGET) },
	{ "sym_from", "symbol_from", "Source Symbol", "the function that a branch left", .of_frame = sym,
	  BRANCH_END(LP_OF_BRANCH_SOURCE), .reads = LP_READS_FUNCTION },
	{ "sym_to", "symbol_to", "Target Symbol", "the function that it went to", .of_frame = sym,
	  BRANCH_END(LP_OF_BRANCH_TARGET), .reads = LP_READS_FUNCTION },
	{ "srcline_from", NULL, "From Source:Line", "the line that a branch left", .of_frame = srcline, .is_line = true,
	  BRANCH_END(LP_OF_BRANCH_SOURCE), .reads = LP_READS_LINE },
	{ "srcline_to", NULL, "To Source:Line", "the line that it went to", .of_frame = srcline, .is_line = true,
	  BRANCH_END(LP_OF_BRANCH_TARGET), .reads = LP_READS_LINE },
	{ "mispredict", NULL, "Branch Mispredicted", "whether the processor guessed wrong", .of_hit = mispredict,
	  .yields_to_field = true, .needs_branch = true },
	{ "in_tx", NULL, "In Transaction", "whether it was inside a hardware transaction", .of_hit = in_transaction,
	  .yields_to_field = true, .needs_branch = true },
	{ "abort", NULL, "Transaction Abort", "whether it ended one", .of_hit = aborted, .yields_to_field = true,
	  .needs_branch = true },
	{ "cycles", NULL, "Basic Block Cycles", "cycles since the branch before", .of_hit = cycles,
	  .yields_to_field = true, .needs_branch = true },

	{ "weight", "local_weight", "Weight", "a sample's cost, usually cycles of latency", .of_hit = weight,
	  .yields_to_field = true },
	{ "symbol_daddr", "sym_daddr", "Data Symbol", "the variable that was accessed", .of_frame = data_symbol,
	  .subject = LP_OF_DATA },
	{ "dso_daddr", NULL, "Data Object", "the file or region that holds it", .of_frame = dso, .is_dso = true,
	  .subject = LP_OF_DATA },
	{ "mem", NULL, "Memory Access", "the level of memory that answered", .of_hit = memory_level,
	  .yields_to_field = true },
	{ "snoop", NULL, "Snoop", "what other caches said", .of_hit = memory_snoop, .yields_to_field = true },
	{ "tlb", NULL, "TLB Access", "how the address was translated", .of_hit = memory_tlb, .yields_to_field = true },
	{ "locked", NULL, "Locked", "whether the access was locked", .of_hit = memory_locked, .yields_to_field = true },
};

const struct lp_sort_key *lp_sort_key_find(const char *name)
{
	for (const struct lp_sort_key *key = sort_keys; key < sort_keys + LP_COUNT(sort_keys); key++)
		if (strcmp(key->name, name) == 0 || (key->alias && strcmp(key->alias, name) == 0))
			return key;
	return NULL;
}

void lp_sort_keys_list(struct lp_text *out)
{
	for (size_t i = 0; i < LP_COUNT(sort_keys); i++)
		lp_text_printf(out, "%s%s", i ? ", " : "", sort_keys[i].name);
}

void lp_sort_keys_help(struct lp_text *out)
{
	for (size_t i = 0; i < LP_COUNT(sort_keys); i++)
		lp_text_printf(out, "%-14s%s\n", sort_keys[i].name, sort_keys[i].help);
	lp_text_printf(out, "%-14s%s\n", "FIELD", "a value of a probe or a tracepoint; also EVENT.FIELD, FIELD.MEMBER");
	lp_text_printf(out, "%-14s%s\n", "overhead", "the keys before this word order the rows, ahead of their share");
}

static struct lp_value function_label(const struct lp_frame *frame, struct lp_text *scratch)
{
	return frame->function ? sym(frame, scratch) : srcline(frame, scratch);
}

static struct lp_value function_and_line_label(const struct lp_frame *frame, struct lp_text *scratch)
{
	if (frame->function && frame->file)
		lp_text_printf(scratch, "%s ", frame->function->name);
	return srcline(frame, scratch);
}

static struct lp_value address_label(const struct lp_frame *frame, struct lp_text *scratch)
{
	return frame->is_inline && frame->file ? srcline(frame, scratch) : function_and_line_label(frame, scratch);
}

const struct lp_sort_key lp_graph_by_function = { "function", .of_frame = function_label, .reads = LP_READS_FUNCTION };
const struct lp_sort_key lp_graph_by_address = { "address", .of_frame = address_label, .reads = LP_READS_LINE };
const struct lp_sort_key lp_graph_by_srcline = { "srcline", .of_frame = function_and_line_label,
						 .reads = LP_READS_LINE };
