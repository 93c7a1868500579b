/* Variables that survive only as arithmetic on what was spilled to the stack. */
#include "opaque.h"

OPAQUE void use(long a, long b)
{
	KEEP(a, b, 0, 0);
}

/* The statement in assembly takes the registers, so the operands wait on the stack. */
OPAQUE void crowded(long first, long second)
{
	struct {
		int low;
		short less;
	} parts = { second, second - 3 };
	int next = first + 8, odd = second & 1;
	long triple = second * 3;

#ifdef __aarch64__
	__asm__ volatile("" ::
				 : "x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12",
				   "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21", "x22", "x23", "x24",
				   "x25", "x26", "x27", "x28", "x30");
#else
	__asm__ volatile("" ::
				 : "rax", "rbx", "rcx", "rdx", "rsi", "rdi", "rbp", "r8", "r9", "r10", "r11", "r12",
				   "r13", "r14", "r15");
#endif
	use(0, 0); /* spilled */
	use(first, second);
	use(0, 0);
}

int main(void)
{
	crowded(100, 201);
}
