/* Decodes a short sound with stb_vorbis. */
#define STB_VORBIS_NO_PUSHDATA_API
#include <stb/stb_vorbis.h>

int main(void)
{
	stb_vorbis *sound =
		stb_vorbis_open_filename("/usr/share/sounds/freedesktop/stereo/dialog-information.oga", NULL, NULL);
	static short samples[4096];

	if (!sound)
		return 1;

	long sum = stb_vorbis_stream_length_in_samples(sound);

	sum += stb_vorbis_get_samples_short_interleaved(sound, 2, samples, 1000);
	sum += stb_vorbis_seek(sound, 1500);
	sum += stb_vorbis_get_samples_short_interleaved(sound, 2, samples, 500);
	stb_vorbis_close(sound);
	printf("%ld\n", sum + samples[7]);
}
