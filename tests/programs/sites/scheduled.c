/* Marks that gcc takes above their tests, a loop that LLVM interleaves, a clone, and jumps with missing rows. */
#define OPAQUE __attribute__((noinline))

volatile int sink, size = 16;

struct box {
	int width, height, depth, weight, price, rank;
} boxes[16];

OPAQUE unsigned int grade(const int *scores, int low, int middle, int high)
{
	unsigned int grades = 0;

	for (int i = size - 1; i >= 0; i--) {
		int score;

		score = scores[i] * 2; /* counted */
		grades <<= 2;	       /* counted */
		if (score < middle)
			grades |= score < low ? 1 : 3; /* counted */
		else
			grades |= score < high ? 2 : 0; /* counted */
	}
	return grades; /* counted */
}

OPAQUE unsigned char *squeeze(unsigned char *out, const int *scores, int count)
{
	int bits = 0, pending = 0;

	for (int i = 0; i < count; i++) {
		int code;

		code = scores[i] * 5 & 7; /* counted */
		code ^= code < 2;	  /* counted */
		pending |= code << bits;  /* counted */
		if ((bits += 3) >= 8) {
			*out++ = pending; /* counted */
			pending >>= 8;	  /* counted */
			bits -= 8;	  /* counted */
		}
	}
	return out; /* counted */
}

OPAQUE void rank(struct box *all, int count)
{
	for (int i = 0; i < count; i++)
		all[i].rank = i; /* counted */
	sink = count;		 /* counted */
}

static void spread(const int *scores, int *sums)
{
	for (int column = 0; column < 3; column++) {
		int sum = scores[column];

		for (int i = 4; i < 16; i += 4)
			sum += scores[column + i] > sum ? scores[column + i] : 1;
		sums[column] = sum;
		sink = sum;
	}
}

OPAQUE static int total(const int *scores, int factor)
{
	int sums[3];

	if (scores[0] == 99)
		return 0;
	spread(scores, sums);			      /* counted */
	sink += sums[0] * factor;		      /* counted */
	return sums[1] * sums[2] * factor + sink % 7; /* counted */
}

static inline __attribute__((always_inline)) void note(int a, int b)
{
	sink = a - b;
}

OPAQUE void route(int kind, int other)
{
	switch (kind % 3) {
	case 0:
		sink = 1;
		break; /* counted */
	case 1:
		note(kind, other);
		break; /* counted */
	default:
		if (other & 1)
			sink = 2;
		else
			sink = 3;
		goto out; /* counted */
	}
	sink = 4;
out:
	sink = 5; /* counted */
}

OPAQUE void raise_all(int *restrict to, const int *restrict from)
{
	int i = 0;

	do {
		to[i] = from[i] + 1; /* counted */
	} while (++i < 8);
}

int main(void)
{
	unsigned char out[16];
	int scores[16];

	for (int i = 0; i < 16; i++)
		scores[i] = i * size % 23;
	sink = grade(scores, size / 2, size, size * 2);
	sink = squeeze(out, scores, size) - out;
	raise_all(scores, scores + 8);
	rank(boxes, size);
	for (int i = 0; i < size; i++)
		route(i, i);
	sink = total(scores, 3) + total(scores, 3) + boxes[size - 1].rank + out[size / 8];
}
