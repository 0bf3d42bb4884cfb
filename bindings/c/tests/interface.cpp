// The header and the library, as a C++ program uses them.
#define CELLRT_CBLAS
#include <cellrt.h>

#include <complex>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <vector>

#define EXPECT(condition) \
  if (!(condition)) std::exit((std::printf("line %d: %s\n%s\n", __LINE__, #condition, cellrt_message()), 1))
#define OK(call) EXPECT((call) == CELLRT_STATUS_OK)
#define REFUSED(call, cause) EXPECT((call) == CELLRT_STATUS_BAD_ARGUMENT && std::strstr(cellrt_message(), cause))

using Complex = std::complex<double>;
using Points = std::vector<Complex>;

static double *reals(Points &points) { return reinterpret_cast<double *>(points.data()); }

static Points noise(size_t len) {
  Points points(len);
  for (auto &z : points) z = {drand48() - 0.5, drand48() - 0.5};
  return points;
}

// The definition, along an axis of `n` points that are `stride` apart.
static Points dft(const Points &x, size_t n, size_t stride) {
  Points y(x.size());
  for (size_t at = 0; at < x.size(); at++)
    for (size_t j = 0, k = at / stride % n; j < n; j++)
      y[at] += x[at + (j - k) * stride] * std::polar(1.0, -2 * M_PI * double(j * k % n) / double(n));
  return y;
}

static bool close(const Points &a, const Points &b, double scale = 1) {
  for (size_t i = 0; i < a.size(); i++)
    if (!(std::abs(a[i] * scale - b[i]) < 1e-11)) return false;
  return a.size() == b.size();
}

static void transforms() {
  const size_t shape[] = {6, 35}, first = 0;
  Points x = noise(2 * 6 * 35), y(x.size());
  cellrt_plan *plan;
  OK(cellrt_fft_new(CELLRT_COMPLEX_F64, 2, shape, nullptr, &plan));
  OK(cellrt_forward_f64(plan, reals(x), reals(y), 2));
  EXPECT(close(y, dft(dft(x, 35, 1), 6, 35)));
  OK(cellrt_inverse_f64(plan, reals(y), reals(y), 2));
  EXPECT(close(y, x));
  OK(cellrt_forward_f64(plan, nullptr, nullptr, 0));
  cellrt_plan_free(plan);

  const double factors[] = {1, std::sqrt(6.0), 6, 1};
  for (int norm : {CELLRT_NORM_BACKWARD, CELLRT_NORM_ORTHO, CELLRT_NORM_FORWARD, CELLRT_NORM_NONE}) {
    const cellrt_options options = {nullptr, &first, 1, norm};
    OK(cellrt_fft_new(CELLRT_COMPLEX_F64, 2, shape, &options, &plan));
    OK(cellrt_forward_f64(plan, reals(x), reals(y), 2));
    EXPECT(close(y, dft(x, 6, 35), factors[norm]));
    OK(cellrt_inverse_f64(plan, reals(y), reals(y), 2));
    EXPECT(close(x, y, norm == CELLRT_NORM_NONE ? 6 : 1));
    cellrt_plan_free(plan);
  }

  const size_t three = 3;
  float samples[] = {1, 2, 3, 3, 3, 3}, bins[8], back[6];
  OK(cellrt_fft_new(CELLRT_REAL_F32, 1, &three, nullptr, &plan));
  OK(cellrt_forward_f32(plan, samples, bins, 2));
  OK(cellrt_inverse_f32(plan, bins, back, 2));
  EXPECT(bins[0] == 6 && bins[2] == -1.5 && bins[4] == 9 && std::abs(back[1] - 2) < 1e-6 && back[5] == 3);
  REFUSED(cellrt_forward_f32(plan, bins, bins, 1), "in place");
  cellrt_plan_free(plan);
}

static void filters_on_a_runtime_and_threads() {
  const size_t n = 1000;
  Points x = noise(200 * n), delay(n);
  delay[1] = 1;
  cellrt_runtime *runtime;
  cellrt_plan *plan;
  OK(cellrt_runtime_new(0, &runtime));
  const cellrt_options options = {runtime, nullptr, 0, 0};
  OK(cellrt_filter_new(CELLRT_COMPLEX_F64, 1, &n, dft(delay, n, 1).data(), n, &options, &plan));
  cellrt_runtime_free(runtime);
  Points late(x.size());
  for (size_t i = 0; i < x.size(); i++) late[i / n * n + (i + 1) % n] = x[i];
  std::vector<std::thread> threads;
  for (int i = 0; i < 4; i++)
    threads.emplace_back([&] {
      cellrt_plan *own;
      Points y(x.size());
      OK(cellrt_plan_clone(plan, &own));
      OK(cellrt_apply_f64(own, reals(x), reals(y), 200));
      EXPECT(close(y, late) && !*cellrt_message());
      REFUSED(cellrt_forward_f64(own, reals(x), reals(y), 1), "is a filter");
      cellrt_plan_free(own);
    });
  for (auto &thread : threads) thread.join();
  cellrt_plan_free(plan);
}

static void bad_arguments() {
  const size_t four = 4, none = 0, huge = size_t(1) << 40, twice[] = {0, 0};
  float data[32] = {1};
  cellrt_runtime *runtime;
  cellrt_plan *plan = reinterpret_cast<cellrt_plan *>(data);
  const auto with = [&](cellrt_options options) { return cellrt_fft_new(CELLRT_COMPLEX_F32, 1, &four, &options, &plan); };
  REFUSED(cellrt_fft_new(0, 1, &four, nullptr, &plan), "type of the samples");
  EXPECT(!plan);
  REFUSED(cellrt_fft_new(CELLRT_REAL_F32, 1, nullptr, nullptr, &plan), "shape is null");
  REFUSED(cellrt_fft_new(CELLRT_REAL_F32, 1, &four, nullptr, nullptr), "is null");
  REFUSED(cellrt_fft_new(CELLRT_REAL_F32, 1, &none, nullptr, &plan), "not 0");
  REFUSED(cellrt_fft_new(CELLRT_REAL_F32, 0, &four, nullptr, &plan), "number of axes");
  REFUSED(cellrt_fft_new(CELLRT_REAL_F32, SIZE_MAX, &four, nullptr, &plan), "number of axes");
  EXPECT(cellrt_fft_new(CELLRT_COMPLEX_F64, 1, &huge, nullptr, &plan) == CELLRT_STATUS_NO_MEMORY);
  REFUSED(with({nullptr, nullptr, 0, 4}), "norm");
  REFUSED(with({nullptr, nullptr, 1, 0}), "axes is null");
  REFUSED(with({nullptr, &four, 1, 0}), "no axis 4");
  REFUSED(with({nullptr, twice, 2, 0}), "named twice");
  REFUSED(cellrt_filter_new(CELLRT_REAL_F32, 1, &four, data, 4, nullptr, &plan), "must have 3 elements");
  REFUSED(cellrt_filter_new(CELLRT_REAL_F32, 1, &four, nullptr, 3, nullptr, &plan), "gains is null");
  REFUSED(cellrt_runtime_new(33, &runtime), "from 1 to 32");
  REFUSED(cellrt_plan_clone(nullptr, &plan), "plan is null");
  REFUSED(cellrt_forward_f32(nullptr, data, data, 1), "plan is null");
  OK(with({}));
  REFUSED(cellrt_forward_f32(plan, nullptr, data, 1), "input is null");
  REFUSED(cellrt_forward_f32(plan, data, nullptr, 1), "output is null");
  REFUSED(cellrt_forward_f32(plan, data, data + 7, 1), "overlaps");
  REFUSED(cellrt_forward_f32(plan, data + 7, data, 1), "overlaps");
  REFUSED(cellrt_forward_f32(plan, data, data, SIZE_MAX / 8 + 2), "larger than any memory");
  REFUSED(cellrt_forward_f32(plan, data, reinterpret_cast<float *>(reinterpret_cast<char *>(data) + 65), 1), "aligned");
  REFUSED(cellrt_forward_f64(plan, nullptr, nullptr, 1), "other precision");
  REFUSED(cellrt_apply_f32(plan, data, data, 1), "no filter");
  EXPECT(data[0] == 1 && data[2] == 0);
  OK(cellrt_forward_f32(plan, data, data + 8, 1));
  cellrt_plan_free(plan);
  cellrt_plan_free(nullptr);
  cellrt_runtime_free(nullptr);
}

// Netlib's programs do the rest. Here the three matrices share one array, as in a factorisation.
static void products() {
  double all[] = {1, 2, 5, 6, NAN, NAN, 3, 4, 7, 8, NAN, NAN};
  cblas_dgemm(101, 111, 111, 2, 2, 2, 1, all, 6, all + 2, 6, 0, all + 4, 6);
  EXPECT(all[4] == 19 && all[5] == 22 && all[10] == 43 && all[11] == 50);
  cblas_dgemm(101, 111, 111, 2, 2, 2, 1, nullptr, 6, all + 2, 6, 0, all + 4, 6);
  cblas_dgemm(101, 111, 111, 2, 2, 2, 0, nullptr, 6, nullptr, 6, 2, all + 4, 6);
  EXPECT(all[4] == 38);
}

int main() {
  transforms();
  filters_on_a_runtime_and_threads();
  bad_arguments();
  products();
  std::puts("4 passed, 0 failed");
}
