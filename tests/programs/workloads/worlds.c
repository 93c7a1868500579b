/* Meshes some voxels, and paints a map in an editor of tiles, with stb. Held out: no rule may be tuned on it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static long drawn;

#define STB_VOXEL_RENDER_IMPLEMENTATION
#define STBVOX_CONFIG_MODE 0
#include <stb/stb_voxel_render.h>

#define STB_TILEMAP_EDITOR_IMPLEMENTATION
#define STBTE_MAX_TILEMAP_X 8
#define STBTE_MAX_TILEMAP_Y 8
#define STBTE_DRAW_RECT(x0, y0, x1, y1, colour) (drawn += (x1) - (x0) + (y1) - (y0) + (colour) % 7)
#define STBTE_DRAW_TILE(x, y, id, highlight, properties) (drawn += (x) + (y) + (id))
#include <stb/stb_tilemap_editor.h>

enum { SIDE = 6 };

static long mesh(int has_shapes)
{
	static unsigned char kinds[SIDE][SIDE][SIDE], shapes[SIDE][SIDE][SIDE], light[SIDE][SIDE][SIDE];
	static unsigned char heights[SIDE][SIDE][SIDE];
	static unsigned int vertices[20000];
	static stbvox_mesh_maker maker;

	for (int i = 0; i < SIDE * SIDE * SIDE; i++) {
		int kind = rand() % 3, shape = kind ? 2 + rand() % 14 : 0;

		kinds[i / SIDE / SIDE][i / SIDE % SIDE][i % SIDE] = kind;
		shapes[i / SIDE / SIDE][i / SIDE % SIDE][i % SIDE] = shape == 8 || shape == 9 ? 2 : shape;
		light[i / SIDE / SIDE][i / SIDE % SIDE][i % SIDE] = i * 37;
		heights[i / SIDE / SIDE][i / SIDE % SIDE][i % SIDE] = i * 11;
	}
	stbvox_init_mesh_maker(&maker);
	*stbvox_get_input_description(&maker) = (stbvox_input_description){
		.blocktype = &kinds[1][1][1],
		.lighting = &light[1][1][1],
		.geometry = has_shapes ? &shapes[1][1][1] : NULL,
		.vheight = has_shapes ? &heights[1][1][1] : NULL,
	};
	stbvox_set_input_stride(&maker, SIDE * SIDE, SIDE);
	stbvox_set_input_range(&maker, 0, 0, 0, 3, 3, 3);
	stbvox_set_default_mesh(&maker, 0);
	stbvox_set_buffer(&maker, 0, 0, vertices, sizeof(vertices));
	stbvox_make_mesh(&maker);
	return stbvox_get_quad_count(&maker, 0) + vertices[5] % 100;
}

static void drag(stbte_tilemap *map, int x, int y, int is_right)
{
	stbte_mouse_move(map, x, y, 0, 0);
	stbte_mouse_button(map, x, y, is_right, 1, 0, 0);
	stbte_mouse_move(map, x + 20, y + 18, 0, 0);
	stbte_mouse_button(map, x + 20, y + 18, is_right, 0, 0, 0);
}

static long paint(void)
{
	static const enum stbte_action actions[] = { STBTE_tool_brush, STBTE_tool_rectangle, STBTE_tool_select,
						     STBTE_act_copy,   STBTE_act_paste,	     STBTE_tool_erase,
						     STBTE_act_undo,   STBTE_act_redo };
	stbte_tilemap *map = stbte_create_map(6, 6, 2, 16, 16, 8);

	for (int id = 1; id < 5; id++)
		stbte_define_tile(map, id, 3, id % 2 ? "odd" : "even");
	stbte_set_display(0, 0, 400, 300);
	stbte_set_tile(map, 1, 1, 0, 2);
	stbte_draw(map);
	for (size_t i = 0; i < sizeof(actions) / sizeof(*actions); i++) {
		stbte_action(map, actions[i]);
		drag(map, 150 + i * 5, 60 + i * 3, i == 7);
	}
	stbte_tick(map, 0.1f);
	stbte_draw(map);
	return drawn + *stbte_get_tile(map, 1, 1);
}

int main(void)
{
	long sum = mesh(0);

	sum += mesh(1);
	printf("%ld\n", sum + paint());
}
