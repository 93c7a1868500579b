/* Code on which a careless probe does harm. The padding is spelled out, so that it does not depend on alignment. */
#include <stdio.h>

static volatile int sink;

/* The digits lie below the stack pointer, where a call would overwrite them. */
__attribute__((noipa)) int digit_sum(unsigned int value, unsigned int base)
{
	volatile char digits[] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };
	int sum = 0;

	__asm__ volatile("test %1, %1; jz 2f" : "+r"(sum) : "r"(value));
	__asm__ volatile(".byte 0x0f, 0x1f, 0x44, 0, 0" ::"r"(base)); /* padding */
	__asm__ volatile("1: add $1, %0; shr $4, %1; jnz 1b; 2:" : "+r"(sum), "+r"(value) : "r"(base));
	for (unsigned int i = 0; i < base; i++)
		sum += digits[i];
	return sum;
}

__attribute__((noipa)) int leaf(void)
{
	return sink;
}

__attribute__((noipa)) int caller(int n)
{
	sink = n;
	leaf(); /* call */
	return sink;
}

/* V8's names for the code that it copies. */
__asm__(".text; v8_Default_embedded_blob_code_: int3; .type Builtins_Add, @function; Builtins_Add: mov %edi, %eax; ret;"
	".size Builtins_Add, . - Builtins_Add");

int main(void)
{
	for (unsigned int round = 0; round < 5; round++)
		printf("%d\n", digit_sum(round * 0x111, 12 + round));
	return caller(0);
}
