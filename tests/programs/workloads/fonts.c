/* Draws text, packs it and compresses it with more of the stb libraries. */
#include <stdio.h>
#include <string.h>

#define STB_C_LEXER_IMPLEMENTATION
#define STB_DXT_IMPLEMENTATION
#define STB_PERLIN_IMPLEMENTATION
#define STB_RECT_PACK_IMPLEMENTATION
#define STB_SPRINTF_IMPLEMENTATION
#define STB_TRUETYPE_IMPLEMENTATION
#include <stb/stb_c_lexer.h>
#include <stb/stb_dxt.h>
#include <stb/stb_perlin.h>
#include <stb/stb_rect_pack.h>
#include <stb/stb_sprintf.h>
#include <stb/stb_truetype.h>

enum { SIDE = 96 };

static unsigned char font[1 << 20], atlas[SIDE * SIDE];

static long draw(void)
{
	stbtt_packedchar packed[16];
	stbtt_pack_context packer;
	stbtt_fontinfo info;
	int width, height, x, y;

	stbtt_InitFont(&info, font, stbtt_GetFontOffsetForIndex(font, 0));
	stbtt_PackBegin(&packer, atlas, SIDE, SIDE, 0, 1, NULL);
	stbtt_PackSetOversampling(&packer, 2, 3);
	stbtt_PackFontRange(&packer, font, 0, 9, 0xdf, 16, packed);
	stbtt_PackEnd(&packer);
	stbtt_FreeSDF(stbtt_GetCodepointSDF(&info, 0.005f, 'g', 1, 128, 32, &width, &height, &x, &y), NULL);
	stbtt_FreeBitmap(stbtt_GetCodepointBitmap(&info, 0, 0.01f, '&', &width, &height, &x, &y), NULL);
	return stbtt_GetCodepointKernAdvance(&info, 'A', 'V') + width;
}

static long lex(void)
{
	char text[400], store[100];
	stb_lexer lexer;
	long sum = 0;

	for (int i = -3; i < 9; i++) {
		int size = stbsp_snprintf(
			text, sizeof(text), "x%u <<= %+5d * %#x; /* %e */ f(\"%-8.3s\\n\", '%c', %.*f, %g) // %'lld",
			i * i, i * 977, i + 3, i / 7.0, "words", 'k' + i, i + 3, i * 3.25, i * 1e5, i * 1234567LL);

		stb_c_lexer_init(&lexer, text, text + size, store, sizeof(store));
		while (stb_c_lexer_get_token(&lexer))
			sum += lexer.token;
	}
	return sum;
}

int main(void)
{
	FILE *file = fopen("/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf", "rb");
	unsigned char block[16];

	if (!file || !fread(font, 1, sizeof(font), file))
		return 1;
	fclose(file);

	long sum = draw() + lex();

	for (int i = 0; i < 40; i++) {
		stb_compress_dxt_block(block, atlas + 64 * i, i % 2, i % 3 ? STB_DXT_HIGHQUAL : STB_DXT_NORMAL);
		sum += block[3] + (long)(99 * stb_perlin_ridge_noise3(i / 7.0f, 1.5f, i / -3.0f, 2, 0.5f, 1, 3));
	}
	printf("%ld\n", sum);
}
