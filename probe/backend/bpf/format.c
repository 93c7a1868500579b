/* Lays out an event's arguments, and describes them in the text by which perf and we read a payload. */
#include "payload.h"

struct description {
	struct lp_text fields, pattern, operands;
	unsigned int size;
};

static void description_release(struct description *it)
{
	lp_text_release(&it->fields);
	lp_text_release(&it->pattern);
	lp_text_release(&it->operands);
}
LP_DEFINE_SCOPED_VALUE(description)

/* Gives its offset. It is aligned. */
static unsigned int add_field(struct description *it, const char *type, const char *name, unsigned int size,
			      unsigned int count)
{
	unsigned int offset = (it->size + size - 1) / size * size;

	it->size = offset + size * (count ?: 1);
	lp_text_printf(&it->fields, "\tfield:%s %s", type, name);
	if (count)
		lp_text_printf(&it->fields, "[%u]", count);
	lp_text_printf(&it->fields, ";\toffset:%u;\tsize:%u;\tsigned:%d;\n", offset, it->size - offset,
		       type[0] == 's' || type[0] == 'i');
	return offset;
}

static unsigned int add_argument(struct description *it, const char *name, const struct lp_fetch *fetch,
				 struct lp_arena *arena)
{
	lp_text_printf(&it->pattern, " %s=", name);
	if (fetch->kind == LP_FETCH_STRING) {
		lp_text_add(&it->pattern, "\\\"%s\\\"");
		lp_text_printf(&it->operands, ", __get_str(%s)", name);
		return add_field(it, "__data_loc char[]", name, sizeof(uint32_t), 0);
	}
	if (fetch->kind == LP_FETCH_TAPE) {
		lp_text_add(&it->pattern, "<%u bytes>");
		lp_text_printf(&it->operands, ", __get_dynamic_array_len(%s)", name);
		return add_field(it, "__data_loc u8[]", name, sizeof(uint32_t), 0);
	}

	bool is_signed = fetch->type[0] == 's', is_hex = fetch->type[0] == 'x';
	unsigned int count = fetch->kind == LP_FETCH_BLOCK ? fetch->count : 0;

	for (unsigned int i = 0; i < (count ?: 1); i++) {
		lp_text_printf(&it->pattern, "%s%s%%%s%c",
			       i       ? ","
			       : count ? "{"
				       : "",
			       is_hex ? "0x" : "", fetch->size == sizeof(uint64_t) ? "L" : "",
			       is_hex	   ? 'x'
			       : is_signed ? 'd'
					   : 'u');
		lp_text_printf(&it->operands, count ? ", REC->%s[%u]" : ", REC->%s", name, i);
	}
	lp_text_add(&it->pattern, count ? "}" : "");
	return add_field(it, lp_arena_format(arena, "%c%u", is_signed ? 's' : 'u', fetch->size * 8), name, fetch->size,
			 count);
}

static void add_address(struct description *it, const char *name, const char *pattern)
{
	add_field(it, "unsigned long", name, sizeof(uint64_t), 0);
	lp_text_add(&it->pattern, pattern);
	lp_text_printf(&it->operands, ", REC->%s", name);
}

struct lp_payload lp_payload_of(const struct lp_planned_event *event, uint32_t type_id, struct lp_arena *arena)
{
	LP_SCOPED(description) it = { 0 };
	const struct lp_planned_site *model = event->sites.items;
	unsigned int *offsets = LP_ARENA_ARRAY(arena, unsigned int, event->argument_names.count);
	struct lp_payload payload = { type_id, offsets, .count = event->argument_names.count };

	add_field(&it, "unsigned short", "common_type", sizeof(uint16_t), 0);
	add_field(&it, "unsigned char", "common_flags", 1, 0);
	add_field(&it, "unsigned char", "common_preempt_count", 1, 0);
	add_field(&it, "int", "common_pid", sizeof(int32_t), 0);
	lp_text_char(&it.fields, '\n');
	if (model->site->kind == LP_SITE_RETURN) {
		add_address(&it, "__probe_func", "(%lx");
		add_address(&it, "__probe_ret_ip", " <- %lx)");
	} else {
		add_address(&it, "__probe_ip", "(%lx)");
	}
	for (size_t i = 0; i < payload.count; i++) {
		offsets[i] = add_argument(&it, event->argument_names.items[i], &model->fetches[i], arena);
		payload.string_count += model->fetches[i].kind == LP_FETCH_STRING;
		if (model->fetches[i].kind == LP_FETCH_TAPE)
			payload.tape_room = model->fetches[i].size;
	}
	payload.fixed_size = it.size;
	payload.format =
		lp_arena_format(arena, "name: %s\nID: %u\nformat:\n%s\nprint fmt: \"%s\"%s\n", event->name, type_id,
				lp_text_string(&it.fields), lp_text_string(&it.pattern), lp_text_string(&it.operands));
	return payload;
}
