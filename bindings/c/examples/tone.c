// Finds a tone in a real signal, and filters the hum out.
// cc tone.c $(pkg-config --cflags --libs cellrt) -lm
#include <cellrt.h>
#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { RATE = 48000, BINS = RATE / 2 + 1 };

static float signal[RATE];
static float complex spectrum[BINS], gains[BINS];

static void check(cellrt_status status) {
  if (status != CELLRT_STATUS_OK) {
    fprintf(stderr, "cellrt: %s\n", cellrt_message());
    exit(1);
  }
}

static int loudest(cellrt_plan *fft) {
  check(cellrt_forward_f32(fft, signal, (float *)spectrum, 1));
  int best = 0;
  for (int hertz = 1; hertz < BINS; hertz++)
    if (cabsf(spectrum[hertz]) > cabsf(spectrum[best])) best = hertz;
  return best;
}

int main(void) {
  const size_t shape[] = {RATE};
  const double step = 2 * acos(-1) / RATE;
  for (int t = 0; t < RATE; t++) signal[t] = (float)(sin(50 * step * t) + 0.1 * sin(440 * step * t));
  for (int hertz = 100; hertz < BINS; hertz++) gains[hertz] = 1;

  cellrt_plan *fft, *high_pass;
  check(cellrt_fft_new(CELLRT_REAL_F32, 1, shape, NULL, &fft));
  check(cellrt_filter_new(CELLRT_REAL_F32, 1, shape, gains, BINS, NULL, &high_pass));
  int before = loudest(fft);
  check(cellrt_apply_f32(high_pass, signal, signal, 1));
  printf("loudest: %d Hz, and after the filter %d Hz\n", before, loudest(fft));
  cellrt_plan_free(high_pass);
  cellrt_plan_free(fft);
}
