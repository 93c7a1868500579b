/* Counts prefix codes with zlib's enough.c, and packs images with QOI. */
#define QOI_IMPLEMENTATION
#include <qoi.h>

#define main count_codes
#include "/usr/share/doc/zlib1g-dev/examples/enough.c"
#undef main

int main(void)
{
	static unsigned char pixels[40 * 30 * 4];
	int size;

	for (int i = 0; i < 40 * 30 * 4; i++)
		pixels[i] = i % 900 < 300 ? 7 : i % 4 == 3 ? i / 700 : i % 900 < 600 ? i / (2 + i / 1000) : i * i / 61;
	for (int channels = 3; channels <= 4; channels++) {
		qoi_desc image = { 40, 30, channels, QOI_SRGB };
		void *packed = qoi_encode(pixels, &image, &size);

		free(qoi_decode(packed, size, &image, 7 - channels));
		free(packed);
	}
	return count_codes(4, (char *[]){ "enough", "18", "4", "9", NULL });
}
