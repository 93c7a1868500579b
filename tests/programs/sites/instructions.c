/* Functions that start with instructions which uprobes refuse, mishandle or step slowly. */
#define FUNCTION(name, code)                                                                                  \
	void name(int *counter);                                                                              \
	__asm__(".text; .globl " #name "; .type " #name ", @function; " #name ": " code "; ret; .size " #name \
		", . - " #name)

FUNCTION(locked, "lock incl (%rdi)");
FUNCTION(vector, "vpxor %xmm0, %xmm0, %xmm0; incl (%rdi)");
FUNCTION(guarded, "endbr64; push %rbx; pop %rbx");
FUNCTION(guarded_loop, "endbr64; 1: push %rbx; pop %rbx; incl (%rdi); testl $3, (%rdi); jnz 1b");
FUNCTION(looping, "1: incl (%rdi); testl $3, (%rdi); jnz 1b");
FUNCTION(wide, "mov $0x11223344, %eax");

int main(void)
{
	int counter = 0;

	for (int i = 0; i < 3; i++)
		locked(&counter), vector(&counter), guarded(&counter), guarded_loop(&counter), wide(&counter);
	return counter != 12;
}
