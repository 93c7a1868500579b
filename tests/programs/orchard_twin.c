/* The second function called helper in the orchard program. */
extern volatile long harvest;

void twin(int times);

__attribute__((noinline)) static void helper(void)
{
	harvest -= 5;
}

void twin(int times)
{
	while (times--)
		helper();
}
