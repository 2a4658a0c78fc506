#include <algorithm>

#include "bench/shaders/shaders.h"
#include "bench/workloads/compute_jobs.h"

namespace tachylite::bench {
namespace {

using namespace support;

class Stream final : public ComputeWorkload {
 public:
  Stream(const Device& device, Size size)
      : job_(size), x_(device, job_.x), y_(device, job_.y), z_(device, x_.size_bytes()) {
    use(device, shaders::kStreamComp, {storage(x_), storage(y_), storage(z_)});
  }

  void record(Commands& commands) const override {
    const CountAndFloat parameters{uint32_t(job_.x.size() / 4), StreamJob::kFactor};
    dispatch(commands, {groups_for(parameters.count, 256), 1}, parameters);
  }

  void spoil() const override { overwrite(z_); }
  Verdict verify() const override { return job_.verify(z_.view<float>()); }

 private:
  StreamJob job_;
  Buffer x_, y_, z_;
};

/// A workgroup makes a square tile of the product.
template <const auto& kShader, uint32_t kTile>
class Sgemm final : public ComputeWorkload {
 public:
  Sgemm(const Device& device, Size size)
      : job_(size), a_(device, job_.a), b_(device, job_.b), c_(device, a_.size_bytes()) {
    use(device, kShader, {storage(a_), storage(b_), storage(c_)});
  }

  void record(Commands& commands) const override {
    dispatch(commands, {job_.size / kTile, job_.size / kTile}, job_.size);
  }

  void spoil() const override { overwrite(c_); }
  Verdict verify() const override { return job_.verify(c_.view<float>()); }

 private:
  ProductJob job_;
  Buffer a_, b_, c_;
};

class Mandelbrot final : public ComputeWorkload {
 public:
  Mandelbrot(const Device& device, Size size)
      : job_(size), counts_(device, sizeof(uint32_t) * job_.size.width * job_.size.height) {
    use(device, shaders::kMandelbrotComp, {storage(counts_)});
  }

  void record(Commands& commands) const override {
    dispatch(commands, {groups_for(job_.size.width, 8), groups_for(job_.size.height, 8)}, job_);
  }

  void spoil() const override { overwrite(counts_); }
  Verdict verify() const override { return job_.verify(counts_.view<uint32_t>()); }

 private:
  MandelbrotJob job_;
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
    {"stream", "Streaming kernel, 12M floats", make_workload<Stream>, nullptr, StreamJob::make_in_cpp},
    {"sgemm", "SGEMM 576³ with shared-memory tiles", make_workload<Sgemm<shaders::kSgemmComp, 64>>, nullptr,
     ProductJob::make_in_cpp},
    {"matmul", "The same product, a result to an invocation", make_workload<Sgemm<shaders::kMatmulComp, 16>>},
    {"mandelbrot", "Divergent loop, 1280×720", make_workload<Mandelbrot>, nullptr, MandelbrotJob::make_in_cpp},
    {"scan", "Prefix sum with subgroups and barriers, 2M values", make_workload<Scan>},
    {"blur", "Storage-image blur, 1280×720", make_workload<Blur>},
    {"histogram", "Histogram with atomics, 8M pixels", make_workload<Histogram>},
};

}  // namespace

std::span<const WorkloadKind> compute_workloads() { return kWorkloads; }

}  // namespace tachylite::bench
