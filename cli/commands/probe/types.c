/* --type: what a type holds, as C would declare it. */
#include "modes.h"

#include "internal/base/escape.h"
#include "internal/base/json.h"
#include "internal/dwarf/scope.h"

enum { MAX_DEPTH = 8, INDENT = 4 };

static const struct lp_member *members_end(const struct lp_type *type)
{
	const struct lp_members *members = lp_type_members(type);

	return members->count ? members->items + members->count : members->items;
}

/* An array's bounds follow the member's name. */
static void write_declaration(struct lp_text *out, const struct lp_member *member)
{
	const char *type = member->type->name;
	size_t length = member->type->kind == LP_TYPE_ARRAY && type[0] != '[' ? strcspn(type, "[") : strlen(type);
	const char *function = member->type->kind == LP_TYPE_POINTER ? strstr(type, "(*)") : NULL;

	if (function)
		length = function + strlen("(*") - type;
	lp_escape_terminal(out, type, length);
	lp_text_add(out, length && !strchr("*& ", type[length - 1]) ? " " : "");
	lp_text_safef(out, "%s%s", member->name, type + length);
	if (member->bit_size)
		lp_text_printf(out, " : %u", member->bit_size);
}

/* A base class and an anonymous member are opened, since their members are named like the type's own. */
static void write_members(struct lp_text *out, const struct lp_type *type, uint64_t bit_offset, int depth)
{
	for (const struct lp_member *member = lp_type_members(type)->items; member < members_end(type); member++) {
		uint64_t start = bit_offset + member->bit_offset;

		if (member->vtable_distance)
			lp_text_printf(out, "/*       virtual */ %*s", depth * INDENT, "");
		else
			lp_text_printf(out, "/* %6llu %6llu */ %*s", (unsigned long long)start / 8,
				       (unsigned long long)lp_type_size(member->type), depth * INDENT, "");
		if (member->name) {
			write_declaration(out, member);
		} else {
			lp_text_safe(out, member->type->name);
			if (depth < MAX_DEPTH && !member->vtable_distance) {
				lp_text_add(out, " {\n");
				write_members(out, member->type, start, depth + 1);
				lp_text_printf(out, "%20s%*s}", "", depth * INDENT, "");
			}
		}
		lp_text_add(out, ";\n");
	}
}

static struct lp_value number_of(const struct lp_type *type, const struct lp_enumerator *enumerator)
{
	return (struct lp_value){ type->is_signed ? LP_VALUE_SIGNED : LP_VALUE_UNSIGNED,
				  .unsigned_number = enumerator->number };
}

static void write_text(struct lp_text *out, const struct lp_type *type)
{
	const struct lp_type *shown = type;

	if (type->kind == LP_TYPE_POINTER && type->target->kind == LP_TYPE_STRUCT)
		shown = type->target;

	unsigned long long size = lp_type_size(shown);

	lp_text_printf(out, "%-20s", shown->kind == LP_TYPE_STRUCT ? "/* offset   size */" : "");
	lp_text_safe(out, shown->name);
	if (shown->kind != LP_TYPE_STRUCT && shown->kind != LP_TYPE_ENUM) {
		lp_text_printf(out, " /* %ssize %llu */\n",
			       !lp_type_is_integer(shown) ? ""
			       : shown->is_signed	  ? "signed, "
							  : "unsigned, ",
			       size);
		return;
	}
	lp_text_add(out, " {\n");
	write_members(out, shown, 0, 1);
	for (size_t i = 0; shown->kind == LP_TYPE_ENUM && i < shown->count; i++) {
		struct lp_value number = number_of(shown, &shown->enumerators[i]);

		lp_text_printf(out, "%24s", "");
		lp_text_safef(out, "%s = ", shown->enumerators[i].name);
		lp_value_text(out, &number);
		lp_text_add(out, ",\n");
	}
	lp_text_printf(out, "%20s}%s /* size %llu */\n", "", shown == type ? "" : " *", size);
}

static void write_members_json(struct lp_text *out, const struct lp_type *type, uint64_t bit_offset, int depth)
{
	for (const struct lp_member *member = lp_type_members(type)->items; member < members_end(type); member++) {
		uint64_t start = bit_offset + member->bit_offset;

		if (!member->name && depth < MAX_DEPTH && !member->vtable_distance) {
			write_members_json(out, member->type, start, depth + 1);
			continue;
		}
		lp_json_open_object(out, NULL);
		lp_json_string(out, "name", member->name);
		lp_json_string(out, "type", member->type->name);
		if (!member->vtable_distance)
			lp_json_unsigned(out, "offset", start / 8);
		lp_json_unsigned(out, "size", lp_type_size(member->type));
		if (member->bit_size) {
			lp_json_unsigned(out, "bit_offset", start % 8);
			lp_json_unsigned(out, "bits", member->bit_size);
		}
		lp_json_close_object(out);
	}
}

static void write_json(struct lp_text *out, const struct lp_type *type)
{
	lp_json_open_object(out, NULL);
	lp_json_string(out, "type", type->name);
	lp_json_unsigned(out, "size", lp_type_size(type));
	lp_json_open_array(out, "members");
	write_members_json(out, type, 0, 0);
	lp_json_close_array(out);
	if (type->kind == LP_TYPE_ENUM) {
		lp_json_open_object(out, "enumerators");
		for (size_t i = 0; i < type->count; i++) {
			struct lp_value number = number_of(type, &type->enumerators[i]);

			lp_value_json(out, type->enumerators[i].name, &number);
		}
		lp_json_close_object(out);
	}
	lp_json_close_object(out);
	lp_text_char(out, '\n');
}

static struct lp_error *find_in_btf(struct lp_target *target, const char *name, const struct lp_type **ret)
{
	const char *blank = strrchr(name, ' ');

	*ret = lp_target_btf_type(target, blank ? blank + 1 : name, blank);
	return *ret ? NULL : lp_target_needs_debug(target, "a type that BTF lacks");
}

struct lp_error *probe_types(struct probe_command *command)
{
	struct lp_target *target;

	LP_TRY(probe_open_target(command, &command->targets.pending, &target));
	if (target->binary)
		LP_TRY(lp_binary_dwarf(target->binary, &(Dwarf *){ NULL }));

	LP_SCOPED(lp_variables) *variables =
		lp_variables_new(target->arch, target->binary, target->index, target->code, &command->cli->arena);
	struct lp_scope scope = { .variables = variables, .arena = &command->cli->arena };

	LP_EACH(name, &command->type_names) {
		const struct lp_type *type;

		LP_TRY(target->binary ? lp_scope_find_type(&scope, *name, 0, &type)
				      : find_in_btf(target, *name, &type));
		(command->is_json ? write_json : write_text)(&command->cli->out, type);
	}
	return NULL;
}
