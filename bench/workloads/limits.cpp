// Three of the compute jobs in hand-vectorised C++, which shows how far any driver is from what the CPU can do.
#include <immintrin.h>

#include <atomic>
#include <cstring>
#include <thread>

#include "bench/workloads/compute_jobs.h"

// Only what is marked runs AVX2, so no shared inline function can be compiled for it by accident.
#define TL_AVX2 [[gnu::target("avx2,fma")]]

namespace tachylite::bench {
namespace {

/// Cut into tasks, which all the CPU's threads share.
class Limit : public Yardstick {
 public:
  std::string description() const final { return "C++ with AVX2 intrinsics"; }

  void run() final {
    std::atomic<uint32_t> next = 0;
    const auto work = [&] {
      for (uint32_t task = next++; task < task_count_; task = next++) run_task(task);
    };
    std::vector<std::jthread> helpers;
    while (helpers.size() + 1 < std::thread::hardware_concurrency()) helpers.emplace_back(work);
    work();
  }

 protected:
  explicit Limit(uint32_t task_count) : task_count_(task_count) {
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) throw Absent("this CPU lacks AVX2 or FMA");
  }

  virtual void run_task(uint32_t task) = 0;

 private:
  uint32_t task_count_;
};

class StreamLimit final : public Limit {
 public:
  explicit StreamLimit(Size size) : Limit(StreamJob::floats(size) / kTaskFloats), job_(size), z_(job_.x.size()) {}

  Verdict verify() const override { return job_.verify(z_); }

 private:
  TL_AVX2 void run_task(uint32_t task) override {
    const float* x = &job_.x[size_t{task} * kTaskFloats];
    const float* y = &job_.y[size_t{task} * kTaskFloats];
    float* z = &z_[size_t{task} * kTaskFloats];
    const __m256 factor = _mm256_set1_ps(StreamJob::kFactor);
    for (uint32_t i = 0; i < kTaskFloats; i += 8) {
      _mm256_storeu_ps(z + i, _mm256_fmadd_ps(factor, _mm256_loadu_ps(x + i), _mm256_loadu_ps(y + i)));
    }
  }

  static constexpr uint32_t kTaskFloats = 60'000;
  StreamJob job_;
  std::vector<float> z_;
};

/// A task is sixteen columns, of which four rows at a time stay in registers.
class ProductLimit final : public Limit {
 public:
  explicit ProductLimit(Size size) : Limit(ProductJob::side(size) / 16), job_(size), c_(job_.a.size()) {}

  Verdict verify() const override { return job_.verify(c_); }

 private:
  TL_AVX2 void run_task(uint32_t task) override {
    const size_t size = job_.size;
    const size_t column = size_t{task} * 16;
    std::vector<float> panel(size * 16);
    for (size_t k = 0; k < size; ++k) std::memcpy(&panel[k * 16], &job_.b[k * size + column], 16 * sizeof(float));
    for (size_t row = 0; row < size; row += 4) {
      __m256 sums[8] = {};
      const float* a = &job_.a[row * size];
      for (size_t k = 0; k < size; ++k) {
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; ++i) {
          sums[i] = _mm256_fmadd_ps(_mm256_set1_ps(a[i / 2 * size + k]), _mm256_loadu_ps(&panel[k * 16 + i % 2 * 8]),
                                    sums[i]);
        }
      }
#pragma GCC unroll 8
      for (size_t i = 0; i < 8; ++i) _mm256_storeu_ps(&c_[(row + i / 2) * size + column + i % 2 * 8], sums[i]);
    }
  }

  ProductJob job_;
  std::vector<float> c_;
};

/// A task is four rows, with 32 pixels in flight.
class MandelbrotLimit final : public Limit {
 public:
  explicit MandelbrotLimit(Size size)
      : Limit(picture_size(size).height / 4), job_(size), counts_(size_t{job_.size.width} * job_.size.height) {}

  Verdict verify() const override { return job_.verify(counts_); }

 private:
  TL_AVX2 void run_task(uint32_t task) override {
    for (uint32_t x = 0; x < job_.size.width; x += 8) run_block(std::min(x, job_.size.width - 8), task * 4);
  }

  TL_AVX2 void run_block(uint32_t x, uint32_t y) {
    const __m256 c_x = (__m256{0, 1, 2, 3, 4, 5, 6, 7} + float(x)) * job_.pixel_size + job_.corner.x;
    __m256 c_y[4], z_x[4] = {}, z_y[4] = {};
    __m256i counts[4] = {};
    for (uint32_t row = 0; row < 4; ++row) c_y[row] = _mm256_set1_ps(job_.corner.y + float(y + row) * job_.pixel_size);
    // An orbit that has escaped never returns, so no mask need be kept.
    for (uint32_t round = 0, any = 1; round < job_.limit && any != 0; ++round) {
      __m256 inside_any{};
#pragma GCC unroll 4
      for (uint32_t row = 0; row < 4; ++row) {
        const __m256 square = z_x[row] * z_x[row];
        const __m256 inside = _mm256_cmp_ps(_mm256_fmadd_ps(z_y[row], z_y[row], square), _mm256_set1_ps(4), _CMP_LE_OQ);
        const __m256 next_x = _mm256_fnmadd_ps(z_y[row], z_y[row], square) + c_x;
        z_y[row] = _mm256_fmadd_ps(z_x[row] + z_x[row], z_y[row], c_y[row]);
        z_x[row] = next_x;
        counts[row] = _mm256_sub_epi32(counts[row], _mm256_castps_si256(inside));
        inside_any = _mm256_or_ps(inside_any, inside);
      }
      any = _mm256_movemask_ps(inside_any);
    }
#pragma GCC unroll 4
    for (uint32_t row = 0; row < 4; ++row) {
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(&counts_[(y + row) * job_.size.width + x]), counts[row]);
    }
  }

  MandelbrotJob job_;
  std::vector<uint32_t> counts_;
};

}  // namespace

std::unique_ptr<Yardstick> StreamJob::make_in_cpp(Size size) { return std::make_unique<StreamLimit>(size); }
std::unique_ptr<Yardstick> ProductJob::make_in_cpp(Size size) { return std::make_unique<ProductLimit>(size); }
std::unique_ptr<Yardstick> MandelbrotJob::make_in_cpp(Size size) { return std::make_unique<MandelbrotLimit>(size); }

}  // namespace tachylite::bench
