/* The one table of probes that harm, are refused or miscount: each with its reason and its kernels. */
#include "internal/dwarf/hazards.h"

#include "internal/base/file.h"
#include "internal/base/string.h"
#include "internal/dwarf/symbols.h"

#include <pthread.h>

#define LINUX(major, minor, patch) ((major) << 24 | (minor) << 16 | (patch))

/* Where a site is kept away from a hazard. */
enum scope {
	ANY_KERNEL,
	ITS_KERNELS,
	SHADOW_STACKS, /* on its kernels, if the machine has shadow stacks and the binary is marked as fit for one */
};

static const struct {
	const char *reason;
	uint32_t since, fixed_in; /* 0 for no bound */
	enum scope scope;
} hazards[] = {
	[LP_HAZARD_UNKNOWN] = { .reason = "an instruction that is not known to be safe" },
	[LP_HAZARD_COPIED_BY_V8] = { .reason =
					     "in V8's builtins, of which V8 runs a copy; a breakpoint in the copy would kill it" },

	[LP_HAZARD_FIVE_BYTE_NOP] = { .reason =
					      "a 5-byte nop, which Linux 6.18 to 7.1 turns into a call that overwrites locals",
				      LINUX(6, 18, 0),
				      LINUX(7, 2, 6) },
	[LP_HAZARD_SHADOWED_CALL] = { .reason =
					      "a call, where a probe kills a process with a shadow stack before Linux 7.2",
				      .fixed_in = LINUX(7, 2, 0),
				      SHADOW_STACKS },
	[LP_HAZARD_AVX] = { .reason = "an AVX instruction that older kernels refuse or skip",
			    .fixed_in = LINUX(7, 3, 0) },
	[LP_HAZARD_LOCK_PREFIX] = { .reason = "an instruction with a lock prefix, which uprobes refuse" },
	[LP_HAZARD_SEGMENT_PREFIX] = { .reason =
					       "an instruction with a segment or notrack prefix, which uprobes refuse" },
	[LP_HAZARD_SIZE_PREFIX] = { .reason = "a jump or nop with an operand-size prefix, which uprobes refuse" },
	[LP_HAZARD_PRIVILEGED] = { .reason = "a trapping or privileged instruction, which uprobes refuse" },
	[LP_HAZARD_EXCHANGE] = { .reason = "an exchange that uprobes would skip as a nop" },
	[LP_HAZARD_REPEATED] = { .reason = "a repeated string instruction, which would be hit once for each element" },
	[LP_HAZARD_SYSTEM_CALL] = { .reason = "a system call, which cannot be stepped safely" },
	[LP_HAZARD_SEES_STEP] = { .reason = "an instruction that a single step would change" },
	[LP_HAZARD_KERNEL_TRAP] = { .reason = "a trapping instruction (a BUG or WARN site), which kprobes refuse" },

	[LP_HAZARD_LITERAL_LOAD] = { .reason =
					     "a load of a literal, which uprobes refuse or make from the wrong place" },
	[LP_HAZARD_EXCLUSIVE] = { .reason =
					  "part of an exclusive load and store, which never succeed with a probe between" },
	[LP_HAZARD_AUTHENTICATED] = { .reason = "a branch that authenticates a pointer, which the kernel cannot step" },
	[LP_HAZARD_SYSTEM] = { .reason = "an exception, hint or system instruction, which the kernel cannot step" },
	[LP_HAZARD_BLOCK_MOVE] = { .reason = "part of a copy or fill of memory, which the kernel cannot step" },

	[LP_HAZARD_RETURN_UNDER_SECCOMP] = { .reason = "a return probe, whose system call a seccomp filter may kill",
					     LINUX(6, 11, 0),
					     LINUX(6, 12, 14),
					     ITS_KERNELS },
	[LP_HAZARD_RETURN_UNDER_SECCOMP_6_13] = { .reason =
							  "a return probe, whose system call a seccomp filter may kill",
						  LINUX(6, 13, 0),
						  LINUX(6, 13, 3),
						  ITS_KERNELS },
	[LP_HAZARD_SHADOWED_RETURN] = { .reason = "a return probe, whose trampoline the shadow stack does not expect",
					.fixed_in = LINUX(6, 11, 0),
					SHADOW_STACKS },

	[LP_HAZARD_STACK_AT_4_GB] = { .reason =
					      "a 32-bit process without address randomisation, which would spin at a probe",
				      .fixed_in = LINUX(7, 1, 0),
				      ITS_KERNELS },
};

static uint32_t kernel_version; /* 0 if unknown */
static bool has_shadow_stacks;

/* Not uname(), which a personality can change. */
static void read_kernel_version(void)
{
	enum { MAX_SIZE = 256 };
	LP_SCOPED(lp_text) release = { 0 };
	LP_SCOPED(lp_error) *err = lp_file_read("/proc/sys/kernel/osrelease", MAX_SIZE, &release);
	const char *at = lp_text_string(&release);
	uint32_t parts[3] = { 0 };
	char *end;

	for (size_t i = 0; !err && i < LP_COUNT(parts); i++, at = end + (*end == '.'))
		parts[i] = strtoul(at, &end, 10);
	kernel_version = LINUX(parts[0], parts[1], parts[2]);
}

static void read_processor_flags(void)
{
	enum { MAX_SIZE = 16 << 20 };
	LP_SCOPED(lp_text) text = { 0 };
	LP_SCOPED(lp_error) *err = lp_file_read("/proc/cpuinfo", MAX_SIZE, &text);

	has_shadow_stacks = err || strstr(lp_text_string(&text), " user_shstk");
}

/* The C library gives a process a shadow stack only if all its files have this mark. */
static bool is_marked_for_shadow_stack(struct lp_binary *binary)
{
	enum { NOTE_HEADER_SIZE = 16, ALIGNMENT = 8 };
	const struct lp_arch *arch = lp_binary_arch(binary);
	struct lp_bytes note = lp_section_bytes(lp_binary_section_named(binary, ".note.gnu.property"));
	struct lp_cursor cursor = lp_cursor_at(note, NOTE_HEADER_SIZE, false);

	while (cursor.rest.size && !cursor.overrun) {
		uint32_t type = lp_read_u32(&cursor);
		uint64_t size = lp_read_u32(&cursor);

		if (type == arch->shadow_stack_property)
			return lp_read_u32(&cursor) & arch->shadow_stack_bit;
		lp_read_bytes(&cursor, (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT);
	}
	return false;
}

static bool may_have_shadow_stack(struct lp_binary *binary)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	if (!is_marked_for_shadow_stack(binary))
		return false;
	pthread_once(&once, read_processor_flags);
	return has_shadow_stacks;
}

const char *lp_hazard_reason(enum lp_hazard hazard)
{
	return hazards[hazard].reason;
}

bool lp_hazard_is_in_kernel(enum lp_hazard hazard)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, read_kernel_version);
	return !kernel_version || (kernel_version >= hazards[hazard].since &&
				   (!hazards[hazard].fixed_in || kernel_version < hazards[hazard].fixed_in));
}

void lp_hazards_of_kernel(struct lp_strings *reasons)
{
	const struct lp_arch *host = lp_arch_host();

	for (enum lp_hazard hazard = 0; host && host->has_version_hazards && hazard < LP_COUNT(hazards); hazard++)
		if (hazards[hazard].fixed_in && lp_hazard_is_in_kernel(hazard))
			LP_PUSH(reasons, hazards[hazard].reason);
}

bool lp_hazard_is_avoided(enum lp_hazard hazard, struct lp_binary *binary)
{
	if (hazards[hazard].scope == ANY_KERNEL)
		return hazard != LP_HAZARD_NONE;
	return lp_hazard_is_in_kernel(hazard) &&
	       (hazards[hazard].scope == ITS_KERNELS || may_have_shadow_stack(binary));
}

enum lp_hazard lp_hazard_of_assembly(struct lp_binary *binary, uint64_t link_address)
{
	const struct lp_symbol *symbol = lp_binary_symbol_at(binary, link_address);

	if (!symbol || !lp_is_listed(symbol->name, "Builtins_* v8_Default_*"))
		return LP_HAZARD_NONE;
	return LP_ANY(other, lp_binary_symbols(binary), lp_starts_with(other->name, "v8_Default_embedded_blob_"))
		       ? LP_HAZARD_COPIED_BY_V8
		       : LP_HAZARD_NONE;
}

enum lp_hazard lp_hazard_of_return_probes(struct lp_binary *binary)
{
	const struct lp_arch *arch = lp_binary_arch(binary);

	for (size_t i = 0; i < LP_COUNT(arch->return_probe_hazards); i++)
		if (lp_hazard_is_avoided(arch->return_probe_hazards[i], binary))
			return arch->return_probe_hazards[i];
	return LP_HAZARD_NONE;
}
