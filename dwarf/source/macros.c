#include "uses.h"

#include <ctype.h>

enum { MAX_DEPTH = 64, MAX_LOOK_BACK = 1000, MAX_CHANGES = 64 };

struct definition {
	const struct lp_source_token *name; /* among a file's directives, so an empty token ends it */
	const struct definition *next;
};

/* What a macro or a function does to one of its arguments, or a macro to a variable that it names itself. */
struct change {
	const struct lp_source_token *variable; /* NULL for an argument */
	unsigned int position;
	enum lp_use_kind kind;
	const struct change *next;
};

struct known_name {
	const struct definition *unread; /* they are read when the name is first asked about */
	const struct change *changes;
	unsigned int change_count, jumps;
};

/* Of an argument or a parameter. */
struct list_place {
	const struct lp_source_token *callee; /* NULL if it is in no list */
	unsigned int position;
};

static enum lp_use_kind change_of(const struct known_name *known, const struct lp_source_token *variable,
				  unsigned int position)
{
	for (const struct change *change = known ? known->changes : NULL; change; change = change->next)
		if (variable ? change->variable && lp_tokens_are_alike(change->variable, variable)
			     : !change->variable && change->position == position)
			return change->kind;
	return LP_USE_NONE;
}

static void add_change(struct lp_macros *macros, struct known_name *known, struct change change)
{
	change.next = known->changes;
	if (change.kind <= LP_USE_READS || known->change_count == MAX_CHANGES ||
	    change_of(known, change.variable, change.position))
		return;
	known->changes = lp_arena_copy(&macros->names.arena, &change, sizeof(change));
	known->change_count++;
}

/* The name before a bracket: also that of a template, or of the variable that a lambda is given to. */
static const struct lp_source_token *name_before(const struct lp_source_token *bracket)
{
	const struct lp_source_token *token = bracket - 1;

	if (lp_token_is(token, "> ]")) {
		while (lp_token_is_word(token) || lp_token_is(token, "> ] , :: & * ="))
			token--;
		if (!lp_token_is(token, "< ["))
			return NULL;
		token -= lp_token_is(token - 1, "=") ? 2 : 1;
	}
	return lp_token_is_name(token) ? token : NULL;
}

static struct list_place find_list(const struct lp_source_token *token, bool is_among_types)
{
	const struct lp_source_token *start = token;
	unsigned int position = 0;

	for (int nesting = 0; nesting >= 0; position += !nesting && *token->text == ',') {
		if (!(--token)->length || start - token > MAX_LOOK_BACK || (!nesting && *token->text == ';'))
			return (struct list_place){ 0 };
		nesting += lp_token_is(token, ") ] }") - lp_token_is(token, "( [ {");
		if (is_among_types && lp_token_is(token, "< > >>"))
			nesting += *token->text == '<' ? -1 : (int)token->length;
	}
	return (struct list_place){ lp_token_is(token, "( {") ? name_before(token) : NULL, position };
}

/* Whether it is the `&` of a parameter through which the argument can be changed. */
static bool marks_reference(const struct lp_source_token *token)
{
	if (*token->text != '&' || !lp_token_is(token, "& &&") ||
	    !lp_token_is(token + 1 + lp_token_is_name(token + 1), ", ) = .."))
		return false;
	for (const struct lp_source_token *type = token - 1; type->length && !lp_token_is(type, "( , ; *"); type--)
		if (lp_token_is(type, "const"))
			return false;
	return lp_token_is_name(token - 1) || lp_token_is(token - 1, "> >> *");
}

static struct known_name *insert(struct lp_macros *macros, const struct lp_source_token *name)
{
	macros->names.value_size = sizeof(struct known_name);
	return lp_map_insert(&macros->names, name->text, name->length, NULL);
}

void lp_macros_add(struct lp_macros *macros, const struct lp_lexed_file *file)
{
	LP_EACH(token, &file->directives) {
		if (!lp_token_is(token, "define") || token[-1].length || !lp_token_is_name(token + 1))
			continue;

		struct known_name *known = insert(macros, token + 1);
		struct definition definition = { token + 1, known->unread };

		known->unread = lp_arena_copy(&macros->names.arena, &definition, sizeof(definition));
	}
	for (size_t i = 0; macros->language == LP_LANGUAGE_CXX && i < file->code.count; i++) {
		const struct lp_source_token *token = &file->code.items[i];
		struct list_place place = marks_reference(token) ? find_list(token, true) : (struct list_place){ 0 };

		if (place.callee && !lp_token_is(place.callee, "if while switch return"))
			add_change(macros, insert(macros, place.callee),
				   (struct change){ .position = place.position, .kind = LP_USE_LENDS });
	}
}

static const struct known_name *look_up(struct lp_macros *macros, const struct lp_source_token *name,
					unsigned int depth);

static unsigned int jumps_of(struct lp_macros *macros, const struct lp_source_token *token, unsigned int depth)
{
	const struct known_name *known = look_up(macros, token, depth);

	return (known ? known->jumps : 0) | (lp_token_is(token, "return co_return") ? LP_JUMP_RETURN : 0) |
	       (lp_token_is(token, "goto") ? LP_JUMP_GOTO : 0) | (lp_token_is(token, "break") ? LP_JUMP_BREAK : 0) |
	       (lp_token_is(token, "continue") ? LP_JUMP_CONTINUE : 0);
}

/* The macro's own loops and switches keep some jumps within it. */
static unsigned int jumps_out_of(struct lp_macros *macros, const struct lp_source_token *token, unsigned int depth)
{
	unsigned int jumps = 0, kept = 0;

	for (int nesting = 0, outermost = 0; token->length; token++) {
		nesting += lp_token_is(token, "( {") - lp_token_is(token, ") }");
		if (!kept && lp_token_is(token, "for while do switch")) {
			kept = *token->text == 's' ? LP_JUMP_BREAK : LP_JUMP_BREAK | LP_JUMP_CONTINUE;
			outermost = nesting;
		} else if (nesting <= outermost && lp_token_is(token, "; }")) {
			kept = 0;
		}
		jumps |= jumps_of(macros, token, depth) & ~kept;
	}
	return jumps;
}

/* The standard library's headers are too many to read. */
static enum lp_use_kind use_as_argument(struct lp_macros *macros, const struct lp_source_token *name,
					unsigned int depth)
{
	struct lp_source_operand operand = lp_operand_at(name);

	if (!lp_token_is(operand.before, "( { ,") || !lp_token_is(operand.after, ", ) }"))
		return LP_USE_NONE;

	struct list_place place = find_list(operand.before + 1, false);
	const struct lp_source_token *callee = place.callee;

	if (!callee)
		return LP_USE_NONE;
	if (lp_is_unknown_macro(macros, callee))
		return LP_USE_ASSIGNS;
	if (lp_token_is(callee, "swap tie") || (lp_token_is(callee, "ref exchange advance") && !place.position) ||
	    (lp_token_is(callee, "from_chars") && place.position == 2))
		return macros->language == LP_LANGUAGE_CXX ? LP_USE_LENDS : LP_USE_NONE;

	/* In `Type object(name)`, it is for the constructor. */
	return change_of(look_up(macros, callee, depth), NULL, place.position)
		       ?: change_of(look_up(macros, callee - 1, depth), NULL, place.position);
}

/* Notes the change under the parameter of that name, if the macro has one. */
static void add_named_change(struct lp_macros *macros, struct known_name *known, const struct lp_source_token *name,
			     const struct lp_source_token *body, struct change change)
{
	change.position = 0;
	for (const struct lp_source_token *token = name + 1; change.variable && token < body; token++)
		if (lp_tokens_are_alike(token, change.variable) ||
		    (lp_token_is(token, "..") && lp_token_is(change.variable, "__VA_ARGS__")))
			change.variable = NULL;
		else
			change.position += *token->text == ',';
	add_change(macros, known, change);
}

static void read_definition(struct lp_macros *macros, struct known_name *known, const struct lp_source_token *name,
			    unsigned int depth)
{
	const struct lp_source_token *body = name + 1;

	while (name->text[name->length] == '(' && body->length && *body[-1].text != ')')
		body++;
	known->jumps |= jumps_out_of(macros, body, depth);
	for (const struct lp_source_token *token = body; token->length; token++) {
		if (!lp_token_is_name(token))
			continue;

		const struct known_name *inner = look_up(macros, token, depth);
		enum lp_use_kind kind = lp_use_of(LP_LANGUAGE_C, token, false).kind;

		if (kind == LP_USE_DECLARES && token == body) /* what stands before it is no type */
			kind = LP_USE_ASSIGNS;
		if (kind == LP_USE_READS)
			kind = use_as_argument(macros, token, depth);
		add_named_change(macros, known, name, body, (struct change){ token, .kind = kind });
		for (const struct change *it = inner ? inner->changes : NULL; it; it = it->next)
			if (it->variable && it->kind != LP_USE_DECLARES)
				add_named_change(macros, known, name, body, *it);
			else if (!it->variable && !token[1].length) /* another name for it */
				add_change(macros, known, *it);
	}
}

static const struct known_name *look_up(struct lp_macros *macros, const struct lp_source_token *name,
					unsigned int depth)
{
	struct known_name *known =
		lp_token_is_name(name) ? lp_map_find(&macros->names, name->text, name->length) : NULL;

	for (const struct definition *it = known && depth < MAX_DEPTH ? LP_TAKE(known->unread) : NULL; it;
	     it = it->next)
		read_definition(macros, known, it->name, depth + 1);
	return known;
}

unsigned int lp_jumps_of(struct lp_macros *macros, const struct lp_source_token *token)
{
	return jumps_of(macros, token, 0);
}

bool lp_is_unknown_macro(const struct lp_macros *macros, const struct lp_source_token *token)
{
	return macros->is_incomplete && isupper((unsigned char)*token->text) && token->text[token->length] == '(' &&
	       token->length > 1 && strspn(token->text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789") == token->length &&
	       !lp_map_find(&macros->names, token->text, token->length);
}

enum lp_use_kind lp_hidden_use(struct lp_macros *macros, const struct lp_source_token *token,
			       const struct lp_source_token *variable)
{
	enum lp_use_kind kind = lp_tokens_are_alike(token, variable)
					? use_as_argument(macros, token, 0)
					: change_of(look_up(macros, token, 0), variable, 0);

	return kind == LP_USE_DECLARES ? LP_USE_NONE : kind;
}
