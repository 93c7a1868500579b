/*
 * BPF without a compiler: a small assembler, maps, and loading. Nothing is pinned, so all of it leaves the kernel with
 * the last descriptor, however the process ends.
 */
#pragma once

#include "internal/base/error.h"
#include "internal/base/vector.h"

#include <linux/bpf.h>

/* Programs may name a map before it is created. */
struct lp_bpf_map {
	int fd; /* 0 until then: libbpf never gives out that number */
};

struct lp_error *lp_bpf_map_create(struct lp_bpf_map *map, enum bpf_map_type type, uint32_t key_size,
				   uint32_t value_size, uint32_t capacity);
struct lp_error *lp_bpf_map_set(const struct lp_bpf_map *map, const void *key, const void *value);
void lp_bpf_map_release(struct lp_bpf_map *map);

/* For a map with a 64-bit counter on each CPU. A key that is absent counts 0. */
struct lp_error *lp_bpf_map_add_counter(const struct lp_bpf_map *map, const void *key);
uint64_t lp_bpf_map_total(const struct lp_bpf_map *map, const void *key);

/* A call takes R1 to R5, spoils them, and returns R0. R6 to R9 survive it. */
enum lp_bpf_register { R0, R1, R2, R3, R4, R5, R6, R7, R8, R9, FRAME };

enum lp_bpf_operation {
	LP_BPF_MOVE = BPF_MOV,
	LP_BPF_ADD = BPF_ADD,
	LP_BPF_SUBTRACT = BPF_SUB,
	LP_BPF_MULTIPLY = BPF_MUL,
	LP_BPF_DIVIDE = BPF_DIV, /* unsigned, as is the remainder */
	LP_BPF_REMAINDER = BPF_MOD,
	LP_BPF_AND = BPF_AND,
	LP_BPF_OR = BPF_OR,
	LP_BPF_XOR = BPF_XOR,
	LP_BPF_SHIFT_LEFT = BPF_LSH,
	LP_BPF_SHIFT_RIGHT = BPF_RSH,
	LP_BPF_SHIFT_RIGHT_SIGNED = BPF_ARSH,
};

enum lp_bpf_test {
	LP_BPF_EQUAL = BPF_JEQ,
	LP_BPF_NOT_EQUAL = BPF_JNE,
	LP_BPF_BELOW = BPF_JLT,
	LP_BPF_NOT_ABOVE = BPF_JLE,
	LP_BPF_ABOVE = BPF_JGT,
	LP_BPF_NOT_BELOW = BPF_JGE,
	LP_BPF_LESS = BPF_JSLT, /* these two are signed */
	LP_BPF_NOT_GREATER = BPF_JSLE,
};

struct lp_bpf_label {
	uint32_t index;
};

/* Memory: so many bytes at an offset from a register. */
struct lp_bpf_place {
	enum lp_bpf_register base;
	int16_t offset;
	uint16_t size;
};

/* A member of the struct that is at a place. */
#define LP_BPF_MEMBER(place, type, member) \
	((struct lp_bpf_place){ (place).base, (place).offset + offsetof(type, member), sizeof(((type *)0)->member) })

/* A zeroed one is empty. Code that no earlier jump reaches is left out, as the verifier demands. */
struct lp_bpf_code {
	LP_VECTOR(struct bpf_insn) instructions;
	LP_VECTOR(struct lp_bpf_label_state) labels;
	LP_VECTOR(struct lp_bpf_reference) references;
	LP_VECTOR(uint32_t) callbacks; /* where each starts */
	unsigned int stack_size;       /* set it back to free the slots made since */
	bool is_unreachable, is_too_large;
	bool calls_functions;
	bool is_for_links; /* the kernel must know at loading if uprobe_multi links will run it */
};

void lp_bpf_code_release(struct lp_bpf_code *code);
LP_DEFINE_SCOPED_VALUE(lp_bpf_code)

struct lp_bpf_label lp_bpf_label(struct lp_bpf_code *code);
void lp_bpf_here(struct lp_bpf_code *code, struct lp_bpf_label label);
struct lp_bpf_place lp_bpf_slot(struct lp_bpf_code *code, unsigned int size); /* on the stack */

void lp_bpf_set(struct lp_bpf_code *code, enum lp_bpf_register to, uint64_t number);
void lp_bpf_set_address(struct lp_bpf_code *code, enum lp_bpf_register to, struct lp_bpf_place place);
void lp_bpf_set_map(struct lp_bpf_code *code, enum lp_bpf_register to, const struct lp_bpf_map *map);
void lp_bpf_apply(struct lp_bpf_code *code, enum lp_bpf_operation operation, enum lp_bpf_register to,
		  enum lp_bpf_register from);
void lp_bpf_apply_number(struct lp_bpf_code *code, enum lp_bpf_operation operation, enum lp_bpf_register to,
			 int32_t number);

void lp_bpf_load(struct lp_bpf_code *code, enum lp_bpf_register to, struct lp_bpf_place from); /* zero-extends */
void lp_bpf_store(struct lp_bpf_code *code, struct lp_bpf_place to, enum lp_bpf_register from);
void lp_bpf_store_number(struct lp_bpf_code *code, struct lp_bpf_place to, int32_t number);
void lp_bpf_copy(struct lp_bpf_code *code, struct lp_bpf_place to, struct lp_bpf_place from); /* by way of R0 */
void lp_bpf_add_atomically(struct lp_bpf_code *code, struct lp_bpf_place to, int32_t number); /* it spoils R1 */
void lp_bpf_add_register_atomically(struct lp_bpf_code *code, struct lp_bpf_place to, enum lp_bpf_register from);

void lp_bpf_jump(struct lp_bpf_code *code, struct lp_bpf_label label);
void lp_bpf_jump_if(struct lp_bpf_code *code, enum lp_bpf_register a, enum lp_bpf_test test, enum lp_bpf_register b,
		    struct lp_bpf_label label);
void lp_bpf_jump_if_number(struct lp_bpf_code *code, enum lp_bpf_register a, enum lp_bpf_test test, int32_t b,
			   struct lp_bpf_label label);
void lp_bpf_call(struct lp_bpf_code *code, enum bpf_func_id helper);
void lp_bpf_return(struct lp_bpf_code *code, int32_t result);

/* Calls a helper that takes a map and a key. Any further arguments are in R3 and R4 already. */
void lp_bpf_call_on_map(struct lp_bpf_code *code, enum bpf_func_id helper, const struct lp_bpf_map *map,
			struct lp_bpf_place key);

/* Gives the key a value. R0 is 0 if that worked. */
void lp_bpf_update(struct lp_bpf_code *code, const struct lp_bpf_map *map, struct lp_bpf_place key,
		   struct lp_bpf_place value);

/* Leaves a pointer to the key's value in R0, or jumps. */
void lp_bpf_look_up(struct lp_bpf_code *code, const struct lp_bpf_map *map, struct lp_bpf_place key,
		    struct lp_bpf_label absent);

/* Adds one to the key's counter, if the map has that key. */
void lp_bpf_count(struct lp_bpf_code *code, const struct lp_bpf_map *map, struct lp_bpf_place key);

/* A callback, as bpf_loop() takes. It comes after the main program; if nothing named it, it returns false. */
void lp_bpf_set_callback(struct lp_bpf_code *code, enum lp_bpf_register to, struct lp_bpf_label callback);
bool lp_bpf_begin_callback(struct lp_bpf_code *code, struct lp_bpf_label callback);

/*
 * Calls one as a global function, with numbers in R1 to R3. The verifier goes through it once, however often it is
 * called. A program does this with all of its callbacks or with none.
 */
void lp_bpf_call_function(struct lp_bpf_code *code, struct lp_bpf_label callback);

enum lp_bpf_program_kind {
	LP_BPF_ON_PROBE,
	LP_BPF_ON_UPROBE_SLEEPING, /* it may wait for a page, as tracefs' own fetches do */
	LP_BPF_ON_RAW_TRACEPOINT,
	LP_BPF_IN_SYSTEM_CALL, /* BPF_PROG_TEST_RUN runs it, and it may sleep */
};

struct lp_error *lp_bpf_load_program(struct lp_bpf_code *code, enum lp_bpf_program_kind kind, int *fd);

/* Uprobes in one file that need no event: a uprobe_multi link places them all at once, and removes them at once. */
struct lp_uprobe_links {
	const char *path;
	const uint64_t *file_offsets, *semaphore_offsets; /* the latter are 0 for none */
	size_t count;
	bool is_return;
};

/*
 * For one process without its children, or for every process with 0, by a system call that libbpf 1.1 lacks. Gives a
 * descriptor, or -1 with errno set.
 */
int lp_uprobe_link_create(int program_fd, const struct lp_uprobe_links *links, int pid);
enum { LP_ATTACH_UPROBE_MULTI = 48 };

/* Until perf_fd is closed. The program runs for every descriptor of that event, so the event must be the caller's own.
 */
struct lp_error *lp_bpf_attach(int program_fd, int perf_fd);

/* How often the kernel did not run a kprobe's program, since another was running. It counts that from Linux 6.7. */
uint64_t lp_bpf_skips_on_event(int perf_fd);

/* Until *link_fd is closed. Such a program cannot affect the tracepoint's other users. */
struct lp_error *lp_bpf_attach_to_tracepoint(struct lp_bpf_code *code, const char *name, int *link_fd);

#define LP_KERNEL_BTF_PATH "/sys/kernel/btf/vmlinux"

/* Where a member of a kernel's struct lies. The path is the struct's name and members, ending in NULL. */
struct btf;
struct lp_error *lp_btf_member_offset(const struct btf *btf, const char *const *path, uint32_t *ret);
