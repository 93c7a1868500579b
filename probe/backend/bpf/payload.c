/* The code that makes one site's fetches, into a payload that is laid out as tracefs would have it. */
#include "payload.h"

#define SIZE R8 /* of the payload so far */
#define SOURCE R9

enum {
	PAGE = 4096,
	COMM_SIZE = 16,
	LONGEST_STRING = 4096 + 2,	  /* with its NUL, and one more byte that shows it to go on */
	STRING_ROOM = 3 * LONGEST_STRING, /* which the strings of a hit share, first come first served */
	SHORTEST_STRING = 128,		  /* the room of each once that is gone */
	LARGEST_PAYLOAD = 60 << 10,	  /* a record has 64 KB, with its stack */
};

struct payload_builder {
	struct lp_generator *generator;
	const struct lp_payload *payload;
	unsigned int most_size; /* of the payload so far, in the code that is being written */
};

static struct lp_bpf_place at(unsigned int offset, size_t size)
{
	return (struct lp_bpf_place){ DRAFT, (int16_t)(sizeof(struct lp_bpf_hit) + offset), size };
}

/* The bytes from SOURCE to the end of its page. */
static void set_rest_of_page(struct lp_bpf_code *code, enum lp_bpf_register to)
{
	lp_bpf_apply(code, LP_BPF_MOVE, to, SOURCE);
	lp_bpf_apply_number(code, LP_BPF_XOR, to, -1);
	lp_bpf_apply_number(code, LP_BPF_AND, to, PAGE - 1);
	lp_bpf_apply_number(code, LP_BPF_ADD, to, 1);
}

/* A block may run on into a page that is not there. What comes before that page is kept. R0 is its size. */
static void emit_block(struct lp_generator *generator, struct lp_bpf_place place, struct lp_bpf_label failed)
{
	struct lp_bpf_code *code = &generator->code;
	struct lp_bpf_label in_part = lp_bpf_label(code), done = lp_bpf_label(code);

	lp_bpf_set_address(code, R1, place);
	lp_bpf_set(code, R2, place.size);
	lp_bpf_apply(code, LP_BPF_MOVE, R3, SOURCE);
	lp_emit_read(generator);
	lp_bpf_jump_if_number(code, R0, LP_BPF_NOT_EQUAL, 0, in_part);
	lp_bpf_set(code, R0, place.size);
	lp_bpf_jump(code, done);
	lp_bpf_here(code, in_part);
	set_rest_of_page(code, R2);
	lp_bpf_jump_if_number(code, R2, LP_BPF_ABOVE, place.size, failed);
	lp_bpf_set_address(code, R1, place);
	lp_bpf_apply(code, LP_BPF_MOVE, R3, SOURCE);
	lp_emit_read(generator);
	lp_bpf_jump_if_number(code, R0, LP_BPF_NOT_EQUAL, 0, failed);
	set_rest_of_page(code, R0);
	lp_bpf_here(code, done);
}

/* Sets SIZE, and R2 to the room that the next string has. */
static void measure_room(struct payload_builder *builder, struct lp_bpf_label failed)
{
	struct lp_bpf_code *code = &builder->generator->code;
	struct lp_bpf_label known = lp_bpf_label(code);

	lp_bpf_load(code, SIZE, HIT(payload_size));
	lp_bpf_jump_if_number(code, SIZE, LP_BPF_ABOVE, builder->most_size, failed); /* for the verifier */
	lp_bpf_set(code, R2, LONGEST_STRING);
	if (builder->most_size + LONGEST_STRING <= builder->payload->fixed_size + STRING_ROOM)
		return;
	lp_bpf_jump_if_number(code, SIZE, LP_BPF_NOT_ABOVE, builder->payload->fixed_size + STRING_ROOM - LONGEST_STRING,
			      known);
	lp_bpf_set(code, R2, SHORTEST_STRING);
	lp_bpf_here(code, known);
}

/* The most that a payload holds after one more string. */
static unsigned int size_with_string(const struct lp_payload *payload, unsigned int most_size)
{
	return LP_MAX(LP_MIN(most_size + LONGEST_STRING, payload->fixed_size + STRING_ROOM),
		      most_size + SHORTEST_STRING);
}

/* Leaves the string's size or an error in R0, and the room that it had in `room`. */
static void copy_string(struct payload_builder *builder, const struct lp_term *address, struct lp_bpf_place room,
			struct lp_bpf_label failed)
{
	struct lp_bpf_code *code = &builder->generator->code;

	measure_room(builder, failed);
	lp_bpf_store(code, room, R2);
	lp_bpf_set_address(code, R1, at(0, 0));
	lp_bpf_apply(code, LP_BPF_ADD, R1, SIZE);
	lp_bpf_apply(code, LP_BPF_MOVE, R3, SOURCE);
	if (lp_term_is_comm(address)) {
		lp_bpf_set(code, R2, COMM_SIZE);
		lp_bpf_call(code, BPF_FUNC_get_current_comm);
		lp_bpf_set(code, R0, COMM_SIZE);
	} else {
		lp_emit_string_read(builder->generator);
	}
}

/* No helper both copies a string and waits for its pages. So after a failure, those that it may need are touched. */
static void touch_pages(struct lp_generator *generator)
{
	struct lp_bpf_code *code = &generator->code;
	struct lp_bpf_place byte = lp_bpf_slot(code, 1);

	for (int page = 0; page < 2; page++) {
		lp_bpf_apply(code, LP_BPF_MOVE, R3, SOURCE);
		lp_bpf_apply_number(code, LP_BPF_ADD, R3, page * PAGE);
		lp_bpf_set(code, R2, 1);
		lp_bpf_set_address(code, R1, byte);
		lp_emit_read(generator);
	}
}

static void emit_string(struct payload_builder *builder, const struct lp_term *address, struct lp_bpf_place place,
			struct lp_bpf_label failed)
{
	struct lp_bpf_code *code = &builder->generator->code;
	struct lp_bpf_label copied = lp_bpf_label(code), measured = lp_bpf_label(code);
	struct lp_bpf_place room = lp_bpf_slot(code, sizeof(uint32_t));

	copy_string(builder, address, room, failed);
	if (lp_bpf_waits_for_pages(builder->generator->target) && !lp_term_is_comm(address)) {
		lp_bpf_jump_if_number(code, R0, LP_BPF_NOT_ABOVE, LONGEST_STRING, copied);
		lp_bpf_jump_if_number(code, SOURCE, LP_BPF_BELOW, PAGE, failed);
		touch_pages(builder->generator);
		copy_string(builder, address, room, failed);
	}
	lp_bpf_jump_if_number(code, R0, LP_BPF_ABOVE, LONGEST_STRING, failed);
	lp_bpf_here(code, copied);
	lp_bpf_apply(code, LP_BPF_MOVE, R1, R0);
	lp_bpf_apply(code, LP_BPF_ADD, R1, SIZE);
	lp_bpf_store(code, HIT(payload_size), R1);

	/* One that fills its room is cut: its field leaves out the NUL, and the byte that shows it to go on. */
	lp_bpf_load(code, R1, room);
	lp_bpf_jump_if(code, R0, LP_BPF_BELOW, R1, measured);
	lp_bpf_apply_number(code, LP_BPF_SUBTRACT, R0, 2);
	lp_bpf_here(code, measured);

	/* The field holds the string's size above its offset. */
	lp_bpf_apply_number(code, LP_BPF_SHIFT_LEFT, R0, 16);
	lp_bpf_apply(code, LP_BPF_OR, R0, SIZE);
	lp_bpf_store(code, place, R0);
	builder->most_size = size_with_string(builder->payload, builder->most_size);
}

/* Gives R0 to the argument that checks the fetch, if there is one. */
static void emit_check(struct payload_builder *builder, const struct lp_fetch *fetches, const struct lp_fetch *fetch)
{
	for (size_t i = 0; i < builder->payload->count; i++) {
		const struct lp_fetch *check = &fetches[i];

		if (check->kind == LP_FETCH_CHECK && check->count == fetch->size * fetch->count &&
		    lp_term_equal(check->term, fetch->term))
			lp_bpf_store(&builder->generator->code, at(builder->payload->offsets[i], check->size), R0);
	}
}

/* A fetch that fails leaves the draft's zeros. */
static struct lp_error *emit_fetch(struct payload_builder *builder, const struct lp_fetch *fetches,
				   const struct lp_fetch *fetch, struct lp_bpf_place place)
{
	struct lp_bpf_code *code = &builder->generator->code;
	struct lp_bpf_label done = lp_bpf_label(code);
	unsigned int stack_size = code->stack_size;

	if (lp_term_is_comm(fetch->term))
		lp_bpf_set(code, R0, 0);
	else
		LP_TRY(lp_emit_term(builder->generator, fetch->term, done));
	lp_bpf_apply(code, LP_BPF_MOVE, SOURCE, R0);
	if (fetch->kind == LP_FETCH_STRING) {
		emit_string(builder, fetch->term, place, done);
	} else if (fetch->kind == LP_FETCH_BLOCK) {
		emit_block(builder->generator, place, done);
		emit_check(builder, fetches, fetch);
	} else {
		lp_bpf_store(code, place, R0);
		lp_bpf_set(code, R0, fetch->size);
		emit_check(builder, fetches, fetch);
	}
	lp_bpf_here(code, done);
	code->stack_size = stack_size;
	return NULL;
}

static bool is_tape(const struct lp_fetch *fetch)
{
	return fetch->term && fetch->kind == LP_FETCH_TAPE;
}

static unsigned int most_with_tapes(const struct lp_payload *payload, unsigned int most_size)
{
	return LP_MIN(most_size + payload->tape_room, LARGEST_PAYLOAD);
}

static struct lp_error *emit_tape(struct payload_builder *builder, const struct lp_term *walk,
				  const struct lp_tape_place *tape, struct lp_bpf_place place)
{
	struct lp_bpf_code *code = &builder->generator->code;
	struct lp_bpf_label done = lp_bpf_label(code);
	unsigned int stack_size = code->stack_size;

	LP_TRY(lp_emit_walk(builder->generator, walk, tape, done));
	lp_bpf_load(code, R1, tape->cursor);
	lp_bpf_store(code, tape->cursor, R0);
	lp_bpf_apply(code, LP_BPF_SUBTRACT, R0, R1);
	lp_bpf_apply_number(code, LP_BPF_SHIFT_LEFT, R0, 16);
	lp_bpf_apply(code, LP_BPF_OR, R0, R1);
	lp_bpf_store(code, place, R0);
	lp_bpf_here(code, done);
	code->stack_size = stack_size;
	return NULL;
}

/* The tapes take their room in turn, but a quarter of it is shared out, so that one large value leaves the rest some.
 */
static struct lp_error *emit_tapes(struct payload_builder *builder, const struct lp_fetch *fetches)
{
	const struct lp_payload *payload = builder->payload;
	struct lp_bpf_code *code = &builder->generator->code;
	struct lp_tape_place tape = { at(0, 0), HIT(payload_size), lp_bpf_slot(code, sizeof(uint64_t)),
				      most_with_tapes(payload, builder->most_size) };
	unsigned int count = 0, room = tape.most_cursor - builder->most_size;

	for (size_t i = 0; i < payload->count; i++)
		count += is_tape(&fetches[i]);

	unsigned int share = room / 4 / (count ?: 1), more = room - share * (count - 1);

	lp_bpf_copy(code, tape.limit, tape.cursor);
	for (size_t i = 0; i < payload->count; i++) {
		if (!is_tape(&fetches[i]))
			continue;
		lp_bpf_load(code, R0, tape.limit);
		lp_bpf_apply_number(code, LP_BPF_ADD, R0, (int32_t)more);
		lp_bpf_store(code, tape.limit, R0);
		LP_TRY(emit_tape(builder, fetches[i].term, &tape, at(payload->offsets[i], sizeof(uint32_t))));
		more = share;
	}
	return NULL;
}

struct lp_error *lp_emit_common_fields(struct lp_generator *generator)
{
	struct lp_bpf_code *code = &generator->code;

	lp_bpf_copy(code, at(LP_PAYLOAD_PID, sizeof(uint32_t)), HIT(task));
	LP_TRY(lp_emit_site_address(generator));
	lp_bpf_load(code, R1, at(LP_PAYLOAD_ADDRESS, sizeof(uint64_t)));
	lp_bpf_apply(code, LP_BPF_ADD, R0, R1);
	lp_bpf_store(code, at(LP_PAYLOAD_ADDRESS, sizeof(uint64_t)), R0);
	if (generator->site->kind == LP_SITE_RETURN) {
		lp_bpf_copy(code, at(LP_PAYLOAD_ADDRESS + sizeof(uint64_t), sizeof(uint64_t)), HIT(runtime_ip));
	} else if (generator->target->kind == LP_TARGET_FILE) {
		lp_bpf_store(code, HIT(runtime_ip), R0);
	}
	return NULL;
}

struct lp_error *lp_emit_payload(struct lp_generator *generator, const struct lp_payload *payload,
				 const struct lp_planned_site *site)
{
	const struct lp_fetch *fetches = site->fetches;
	struct payload_builder builder = { generator, payload, payload->fixed_size };

	for (unsigned int offset = 0; offset < payload->fixed_size; offset += sizeof(uint64_t))
		lp_bpf_store_number(&generator->code, at(offset, sizeof(uint64_t)), 0);
	lp_bpf_store_number(&generator->code, HIT(payload_size), (int32_t)payload->fixed_size);
	lp_bpf_store_number(&generator->code, at(0, sizeof(uint16_t)), (uint16_t)payload->type_id);
	if (site->displacement) { /* the common fields add the probe's address to it */
		lp_bpf_set(&generator->code, R0, site->displacement);
		lp_bpf_store(&generator->code, at(LP_PAYLOAD_ADDRESS, sizeof(uint64_t)), R0);
	}
	for (size_t i = 0; i < payload->count; i++)
		if (fetches[i].term && fetches[i].kind != LP_FETCH_CHECK && fetches[i].kind != LP_FETCH_TAPE)
			LP_TRY(emit_fetch(&builder, fetches, &fetches[i],
					  at(payload->offsets[i], lp_fetch_bytes(&fetches[i]))));
	return payload->tape_room ? emit_tapes(&builder, fetches) : NULL;
}

unsigned int lp_payload_most_size(const struct lp_payload *payload)
{
	unsigned int size = payload->fixed_size;

	for (size_t i = 0; i < payload->string_count; i++)
		size = size_with_string(payload, size);
	return payload->tape_room ? most_with_tapes(payload, size) + LP_TAPE_MARGIN : size;
}
