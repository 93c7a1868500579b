/* A function that jumps to the split-off part of another, as one does into which that other's head was inlined. */
#define FUNCTION(name, code) __asm__(".text; .type " name ", @function; " name ": " code "; .size " name ", . - " name)

FUNCTION("pick_one.part.0", "mov (%rsp), %rax; lea 1(%rdi), %eax; ret"); /* it bears no return probe */
FUNCTION("pick_one", "nop; jmp pick_one.part.0");
FUNCTION("pick_two", "add $10, %edi; jmp pick_one.part.0");

int pick_one(int n), pick_two(int n);

int main(void)
{
	return pick_one(1) != 2 || pick_two(1) != 12;
}
