/* Containers, paths on a grid, an oscillator, an editor and tiles, from stb. Held out: no rule may be tuned on it. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct text {
	char letters[200];
	int length;
};

#define STB_DS_IMPLEMENTATION
#define STB_CONNECTED_COMPONENTS_IMPLEMENTATION
#define STBCC_GRID_COUNT_X_LOG2 4
#define STBCC_GRID_COUNT_Y_LOG2 4
#define STB_HEXWAVE_IMPLEMENTATION
#define STB_HERRINGBONE_WANG_TILE_IMPLEMENTATION
#define STB_HBWANG_MAX_X 8
#define STB_HBWANG_MAX_Y 8
#define STB_DIVIDE_IMPLEMENTATION
#define STB_TEXTEDIT_CHARTYPE char
#define STB_TEXTEDIT_STRING struct text
#include <stb/stb_connected_components.h>
#include <stb/stb_divide.h>
#include <stb/stb_ds.h>
#include <stb/stb_easy_font.h>
#include <stb/stb_herringbone_wang_tile.h>
#include <stb/stb_hexwave.h>
#include <stb/stb_textedit.h>

static void lay_out(StbTexteditRow *row, struct text *text, int start)
{
	int count = 0;

	while (start + count < text->length && text->letters[start + count++] != '\n')
		continue;
	*row = (StbTexteditRow){ .x1 = count, .baseline_y_delta = 1, .ymax = 1, .num_chars = count };
}

static int splice(struct text *text, int at, int removed, const char *added, int count)
{
	memmove(text->letters + at + count, text->letters + at + removed, text->length - at - removed);
	memcpy(text->letters + at, added, count);
	text->length += count - removed;
	return 1;
}

enum { LEFT = 256, RIGHT, UP, DOWN, PAGE_UP, PAGE_DOWN, HOME, END, TOP, BOTTOM, DELETE, RUB_OUT, UNDO, REDO, WORD };

#define STB_TEXTEDIT_STRINGLEN(text) ((text)->length)
#define STB_TEXTEDIT_LAYOUTROW lay_out
#define STB_TEXTEDIT_GETWIDTH(text, row, i) 1
#define STB_TEXTEDIT_KEYTOTEXT(key) ((key) < LEFT ? (key) : -1)
#define STB_TEXTEDIT_GETCHAR(text, i) ((text)->letters[i])
#define STB_TEXTEDIT_NEWLINE '\n'
#define STB_TEXTEDIT_IS_SPACE isspace
#define STB_TEXTEDIT_DELETECHARS(text, at, count) splice(text, at, count, "", 0)
#define STB_TEXTEDIT_INSERTCHARS(text, at, added, count) splice(text, at, 0, added, count)
#define STB_TEXTEDIT_K_SHIFT 512
#define STB_TEXTEDIT_K_LEFT LEFT
#define STB_TEXTEDIT_K_RIGHT RIGHT
#define STB_TEXTEDIT_K_UP UP
#define STB_TEXTEDIT_K_DOWN DOWN
#define STB_TEXTEDIT_K_PGUP PAGE_UP
#define STB_TEXTEDIT_K_PGDOWN PAGE_DOWN
#define STB_TEXTEDIT_K_LINESTART HOME
#define STB_TEXTEDIT_K_LINEEND END
#define STB_TEXTEDIT_K_TEXTSTART TOP
#define STB_TEXTEDIT_K_TEXTEND BOTTOM
#define STB_TEXTEDIT_K_DELETE DELETE
#define STB_TEXTEDIT_K_BACKSPACE RUB_OUT
#define STB_TEXTEDIT_K_UNDO UNDO
#define STB_TEXTEDIT_K_REDO REDO
#define STB_TEXTEDIT_K_WORDLEFT WORD
#define STB_TEXTEDIT_K_WORDRIGHT (WORD + 1)
#define STB_TEXTEDIT_IMPLEMENTATION
#include <stb/stb_textedit.h>

static long edit(void)
{
	static struct text text;
	static STB_TexteditState state;

	stb_textedit_initialize_state(&state, 0);
	stb_textedit_paste(&text, &state, "one two\nthree four five\nsix\n", 28);
	for (int i = 0; i < 150; i++) {
		int choice = rand() % 24;

		stb_textedit_key(&text, &state,
				 choice < 16 ? LEFT + choice + (rand() % 4 ? 0 : 512) : "ab \ncd e"[choice - 16]);
		if (i % 20 == 0) {
			stb_textedit_click(&text, &state, rand() % 9, i % 3 + 0.5f);
			stb_textedit_drag(&text, &state, rand() % 9, choice % 3 + 0.5f);
			stb_textedit_cut(&text, &state);
			stb_textedit_paste(&text, &state, "and more\n", 9);
		}
	}
	return text.length + state.cursor;
}

static long look_up(void)
{
	struct {
		int key, value;
	} *squares = NULL;
	struct {
		char *key;
		int value;
	} *names = NULL;
	long sum = 0;

	sh_new_arena(names);
	for (int i = 0; i < 60; i++) {
		char name[16];

		sprintf(name, "name %d", i % 41);
		hmput(squares, i * 7 % 50, i * i);
		sum += i % 4 ? hmget(squares, i) : hmdel(squares, i / 2);
		shput(names, name, i);
		sum += i % 3 ? shget(names, "name 7") : shdel(names, name);
	}
	shfree(names);
	hmfree(squares);
	return sum;
}

static long walk(void)
{
	static unsigned char walls[16 * 16];
	stbcc_grid *grid = calloc(1, stbcc_grid_sizeof());
	long sum = 0;

	for (size_t i = 0; i < sizeof(walls); i++)
		walls[i] = rand() % 3 == 0;
	stbcc_init_grid(grid, walls, 16, 16);
	for (int i = 0; i < 4; i++) {
		stbcc_update_grid(grid, i * 4, i * 5, stbcc_query_grid_open(grid, i * 4, i * 5));
		sum += stbcc_query_grid_node_connection(grid, i, 2, 14, 13 - i);
	}
	free(grid);
	return sum;
}

static long hum(void)
{
	static float samples[64];
	HexWave wave;

	hexwave_init(4, 4, NULL);
	hexwave_create(&wave, 1, 0.3f, 0.5f, 0.2f);
	hexwave_generate_samples(samples, 64, &wave, 0.06f);
	hexwave_change(&wave, 0, 0.1f, 0.2f, 0.4f);
	hexwave_generate_samples(samples, 40, &wave, 0.09f);
	hexwave_generate_samples(samples, 2, &wave, 0.02f);
	return samples[1] * 1000;
}

static long tile(int is_corner)
{
	stbhw_config config = { is_corner, 2, { 2, 1, 1, 1, 1, 1 }, 3, 1 };
	static unsigned char map[12 * 12 * 3];
	stbhw_tileset tiles;
	int width, height;

	stbhw_get_template_size(&config, &width, &height);

	unsigned char *picture = malloc(width * height * 3);
	long sum = stbhw_make_template(&config, picture, width, height, width * 3);

	if (stbhw_build_tileset_from_image(&tiles, picture, width * 3, width, height)) {
		sum += stbhw_generate_image(&tiles, NULL, map, 12 * 3, 12, 12);
		stbhw_free_tileset(&tiles);
	}
	free(picture);
	return sum + map[40];
}

int main(void)
{
	static char quads[20000];
	long sum = edit();

	sum += look_up();
	sum += walk();
	sum += hum();
	sum += tile(0);
	sum += tile(1);
	sum += stb_easy_font_print(1, 2, "Two\nlines", NULL, quads, sizeof(quads)) +
	       stb_easy_font_width("wide\nor not");
	for (int i = -9; i < 9; i++)
		sum += stb_div_floor(i * 7, i | 1) + stb_div_eucl(i * 5, 3 - (i & 6)) + stb_mod_floor(i, -4);
	printf("%ld\n", sum);
}
