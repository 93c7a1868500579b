/* An alias, two versions of a name, an IFUNC, a USDT mark, and a static function that twin.c has too. */
#define _SDT_HAS_SEMAPHORES 1
#include <stdio.h>
#include <sys/sdt.h>

#define KEEP __attribute__((noinline))

__attribute__((section(".probes"))) volatile unsigned short shop_sale_semaphore;
static volatile int sink;

KEEP int real_name(int n)
{
	return sink = n;
}
int other_name(int n) __attribute__((alias("real_name")));

KEEP int dial_old(int n)
{
	return sink = n + 100;
}
KEEP int dial_new(int n)
{
	return sink = n + 200;
}
__asm__(".symver dial_old,dial@V1");
__asm__(".symver dial_new,dial@@V2");

static int mix_plain(int n)
{
	return sink = n + 1;
}
static int mix_fast(int n)
{
	return sink = n + 2;
}
int (*pick_mix(void))(int)
{
	return sink ? mix_plain : mix_fast;
}
int mix(int n) __attribute__((ifunc("pick_mix")));

KEEP static int helper(int n)
{
	return sink = n + 3;
}
int call_twin(int n);

int main(int one, char **argv)
{
	other_name(one), dial_old(one + 1), dial_new(one + 2), mix(one + 3), helper(one + 4), call_twin(one + 5);
	if (shop_sale_semaphore)
		DTRACE_PROBE1(shop, sale, one + 6);
}
