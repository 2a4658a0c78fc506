#include <algorithm>

#include "bench/shaders/shaders.h"
#include "bench/workloads/compute_workload.h"

namespace tachylite::bench {
namespace {

using namespace support;

class Stream final : public ComputeWorkload {
 public:
  Stream(const Device& device, Size size)
      : floats_(size == Size::full ? 12'000'000 : 60'000),
        x_(device, random_floats(floats_, 1)),
        y_(device, random_floats(floats_, 2)),
        z_(device, x_.size_bytes()) {
    use(device, shaders::kStreamComp, {storage(x_), storage(y_), storage(z_)});
  }

  void record(Commands& commands) const override {
    const CountAndFloat parameters{floats_ / 4, kFactor};
    dispatch(commands, {groups_for(parameters.count, 256), 1}, parameters);
  }

  void spoil() const override { overwrite(z_); }

  Verdict verify() const override {
    std::vector<float> expected = y_.read<float>();
    for (uint32_t i = 0; i < floats_; ++i) expected[i] += kFactor * x_.view<float>()[i];
    return compare(z_.view<float>(), expected, {1e-6});
  }

 private:
  static constexpr float kFactor = 1.7f;
  uint32_t floats_;
  Buffer x_, y_, z_;
};

/// A workgroup makes a square tile of the product.
template <const auto& kShader, uint32_t kTile>
class Sgemm final : public ComputeWorkload {
 public:
  Sgemm(const Device& device, Size size)
      : size_(size == Size::full ? 576 : 64),
        a_(device, random_floats(size_ * size_, 1)),
        b_(device, random_floats(size_ * size_, 2)),
        c_(device, a_.size_bytes()) {
    use(device, kShader, {storage(a_), storage(b_), storage(c_)});
  }

  void record(Commands& commands) const override { dispatch(commands, {size_ / kTile, size_ / kTile}, size_); }

  void spoil() const override { overwrite(c_); }

  Verdict verify() const override {
    const std::span<const float> a = a_.view<float>();
    const std::span<const float> b = b_.view<float>();
    std::vector<float> expected(a.size());
    for (uint32_t row = 0; row < size_; ++row) {
      for (uint32_t k = 0; k < size_; ++k) {
        for (uint32_t column = 0; column < size_; ++column) {
          expected[row * size_ + column] += a[row * size_ + k] * b[k * size_ + column];
        }
      }
    }
    return compare(c_.view<float>(), expected, {2e-4});
  }

 private:
  uint32_t size_;
  Buffer a_, b_, c_;
};

class Mandelbrot final : public ComputeWorkload {
 public:
  Mandelbrot(const Device& device, Size size)
      : view_{picture_size(size), {-2.2f, -0.9f}, 3.2f / float(picture_size(size).width), 512},
        counts_(device, sizeof(uint32_t) * view_.size.width * view_.size.height) {
    use(device, shaders::kMandelbrotComp, {storage(counts_)});
  }

  void record(Commands& commands) const override {
    dispatch(commands, {groups_for(view_.size.width, 8), groups_for(view_.size.height, 8)}, view_);
  }

  void spoil() const override { overwrite(counts_); }

  Verdict verify() const override {
    std::vector<uint32_t> expected;
    for (uint32_t y = 0; y < view_.size.height; ++y) {
      for (uint32_t x = 0; x < view_.size.width; ++x) {
        expected.push_back(escape_time(view_.corner + glm::vec2(x, y) * view_.pixel_size));
      }
    }
    // Orbits at the set's edge are chaotic, and a driver may fuse multiplications with additions.
    return compare(counts_.view<uint32_t>(), expected, {0, 0.01});
  }

 private:
  uint32_t escape_time(glm::vec2 c) const {
    uint32_t count = 0;
    for (glm::vec2 z(0); count < view_.limit && glm::dot(z, z) <= 4; ++count) {
      z = glm::vec2(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
    }
    return count;
  }

  struct View {
    VkExtent2D size;
    glm::vec2 corner;
    float pixel_size;
    uint32_t limit;
  };
  View view_;
  Buffer counts_;
};

class Scan final : public ComputeWorkload {
 public:
  Scan(const Device& device, Size size)
      : count_(size == Size::full ? 2'000'000 : 15'000),
        values_(device, sizeof(uint32_t) * count_),
        sums_(device, values_.size_bytes()) {
    Random random(1);
    for (uint32_t& value : values_.view<uint32_t>()) value = random.bits() % 1000;
    use(device, shaders::kScanComp, {storage(values_), storage(sums_)});
  }

  void record(Commands& commands) const override { dispatch(commands, {groups_for(count_, kBlock), 1}, count_); }

  void spoil() const override { overwrite(sums_); }

  Verdict verify() const override {
    std::vector<uint32_t> expected = values_.read<uint32_t>();
    for (uint32_t i = 0; i < count_; ++i) {
      if (i % kBlock != 0) expected[i] += expected[i - 1];
    }
    return compare(sums_.view<uint32_t>(), expected, {});
  }

 private:
  static constexpr uint32_t kBlock = 256;
  uint32_t count_;
  Buffer values_, sums_;
};

class Blur final : public ComputeWorkload {
 public:
  Blur(const Device& device, Size size)
      : size_(picture_size(size)),
        pixels_(photograph(size_.width, size_.height, 1)),
        source_(device, {.width = size_.width, .height = size_.height, .usage = VK_IMAGE_USAGE_STORAGE_BIT}),
        blurred_(device, source_.info()) {
    source_.write(pixels_);
    use(device, shaders::kBlurComp, {storage(source_), storage(blurred_)});
  }

  void record(Commands& commands) const override {
    dispatch(commands, {groups_for(size_.width, 16), groups_for(size_.height, 16)});
  }

  void spoil() const override { overwrite(blurred_); }

  Verdict verify() const override {
    std::vector<uint32_t> expected;
    for (uint32_t y = 0; y < size_.height; ++y) {
      for (uint32_t x = 0; x < size_.width; ++x) expected.push_back(pack_color(blurred_at(glm::ivec2(x, y))));
    }
    return compare_pixels(blurred_.read(), expected, {1});
  }

  const Image* picture() const override { return &blurred_; }

 private:
  glm::vec4 blurred_at(glm::ivec2 pixel) const {
    const glm::ivec2 last(size_.width - 1, size_.height - 1);
    glm::vec4 sum(0);
    for (int y = -1; y <= 1; ++y) {
      for (int x = -1; x <= 1; ++x) {
        const glm::ivec2 tap = glm::clamp(pixel + glm::ivec2(x, y), glm::ivec2(0), last);
        sum += (x ? 0.25f : 0.5f) * (y ? 0.25f : 0.5f) * unpack_color(pixels_[tap.y * size_.width + tap.x]);
      }
    }
    return sum;
  }

  VkExtent2D size_;
  std::vector<uint32_t> pixels_;
  Image source_, blurred_;
};

class Histogram final : public ComputeWorkload {
 public:
  Histogram(const Device& device, Size size)
      : pixels_(device, size == Size::full ? photograph(3840, 2160, 1) : photograph(240, 135, 1)),
        bins_(device, sizeof(uint32_t) * kBins) {
    use(device, shaders::kHistogramComp, {storage(pixels_), storage(bins_)});
  }

  void record(Commands& commands) const override {
    vkCmdFillBuffer(commands, bins_, 0, VK_WHOLE_SIZE, 0);
    commands.barrier();
    const auto count = uint32_t(pixels_.view<uint32_t>().size());
    dispatch(commands, {groups_for(count, kBins * kPixelsPerInvocation), 1}, count);
  }

  void spoil() const override { overwrite(bins_); }

  Verdict verify() const override {
    std::vector<uint32_t> expected(kBins);
    for (const uint32_t pixel : pixels_.view<uint32_t>()) {
      ++expected[(54 * (pixel & 255) + 183 * (pixel >> 8 & 255) + 19 * (pixel >> 16 & 255)) >> 8];
    }
    return compare(bins_.view<uint32_t>(), expected, {});
  }

 private:
  static constexpr uint32_t kBins = 256;
  static constexpr uint32_t kPixelsPerInvocation = 8;
  Buffer pixels_, bins_;
};

constexpr WorkloadKind kWorkloads[] = {
    {"stream", "Streaming kernel, 12M floats", make_workload<Stream>},
    {"sgemm", "SGEMM 576³ with shared-memory tiles", make_workload<Sgemm<shaders::kSgemmComp, 64>>},
    {"matmul", "The same product, a result to an invocation", make_workload<Sgemm<shaders::kMatmulComp, 16>>},
    {"mandelbrot", "Divergent loop, 1280×720", make_workload<Mandelbrot>},
    {"scan", "Prefix sum with subgroups and barriers, 2M values", make_workload<Scan>},
    {"blur", "Storage-image blur, 1280×720", make_workload<Blur>},
    {"histogram", "Histogram with atomics, 8M pixels", make_workload<Histogram>},
};

}  // namespace

std::span<const WorkloadKind> compute_workloads() { return kWorkloads; }

}  // namespace tachylite::bench
