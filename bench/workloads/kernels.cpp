// Compute kernels of the kinds that simulations, language models and post-processing are made of.
#include <algorithm>
#include <glm/gtc/packing.hpp>

#include "bench/shaders/shaders.h"
#include "bench/workloads/compute_workload.h"

namespace tachylite::bench {
namespace {

using namespace glm;
using namespace support;

#include "bench/shaders/particles.glsl"
#include "bench/shaders/tonemap.glsl"

/// From one buffer of random floats to another.
class FloatKernel : public ComputeWorkload {
 public:
  void spoil() const final { overwrite(output_); }
  Verdict verify() const final { return compare(output_.view<float>(), expected(input_.view<float>()), {tolerance_}); }

 protected:
  FloatKernel(const Device& device, size_t inputs, size_t outputs, double tolerance)
      : input_(device, random_floats(inputs, 1)), output_(device, outputs * sizeof(float)), tolerance_(tolerance) {}

  virtual std::vector<float> expected(std::span<const float> input) const = 0;
  uint32_t input_count() const { return uint32_t(input_.view<float>().size()); }

  Buffer input_, output_;

 private:
  double tolerance_;
};

class NBody final : public FloatKernel {
 public:
  NBody(const Device& device, Size size) : FloatKernel(device, 4 * bodies(size), 4 * bodies(size), 1e-3) {
    use(device, shaders::kNbodyComp, {storage(input_), storage(output_)});
  }

  void record(Commands& commands) const override {
    const uint32_t count = input_count() / 4;
    dispatch(commands, {count / 128, 1}, CountAndFloat{count, kSoftening});
  }

 private:
  static size_t bodies(Size size) { return size == Size::full ? 4096 : 256; }

  std::vector<float> expected(std::span<const float> /*input*/) const override {
    const std::span<const vec4> all = input_.view<vec4>();
    std::vector<float> accelerations;
    for (const vec4& body : all) {
      vec3 sum(0);
      for (const vec4& other : all) {
        const vec3 towards(other - body);
        const float square = dot(towards, towards) + kSoftening;
        sum += towards * (other.w / (square * std::sqrt(square)));
      }
      sum /= float(all.size());
      accelerations.insert(accelerations.end(), {sum.x, sum.y, sum.z, 0});
    }
    return accelerations;
  }

  static constexpr float kSoftening = 0.01f;
};

class MatVec final : public FloatKernel {
 public:
  MatVec(const Device& device, Size size)
      : FloatKernel(device, side(size), side(size), 1e-3),
        matrix_(device, side(size) * side(size) / 32 * sizeof(Block)) {
    Random random(2);
    for (Block& block : matrix_.view<Block>()) {
      block.scale_and_bias = packHalf2x16({random.between(0.01f, 0.02f), random.between(-0.15f, -0.1f)});
      for (uint32_t& word : block.weights) word = random.bits();
    }
    use(device, shaders::kMatvecComp, {storage(matrix_), storage(input_), storage(output_)});
  }

  void record(Commands& commands) const override { dispatch(commands, {input_count(), 1}, input_count() / 32); }

 private:
  struct Block {
    uint32_t scale_and_bias;
    uint32_t weights[4];
  };

  static size_t side(Size size) { return size == Size::full ? 4096 : 256; }

  std::vector<float> expected(std::span<const float> x) const override {
    std::vector<float> y(x.size());
    size_t position = 0;
    for (const Block& block : matrix_.view<Block>()) {
      const vec2 line = unpackHalf2x16(block.scale_and_bias);
      for (uint32_t i = 0; i < 32; ++i, ++position) {
        const auto weight = float(block.weights[i / 8] >> i % 8 * 4 & 15);
        y[position / x.size()] += (weight * line.x + line.y) * x[position % x.size()];
      }
    }
    return y;
  }

  Buffer matrix_;
};

class Reduce final : public FloatKernel {
 public:
  Reduce(const Device& device, Size size) : FloatKernel(device, values(size), groups_for(values(size), kBlock), 1e-3) {
    use(device, shaders::kReduceComp, {storage(input_), storage(output_)});
  }

  void record(Commands& commands) const override {
    dispatch(commands, {groups_for(input_count(), kBlock), 1}, input_count());
  }

 private:
  static uint32_t values(Size size) { return size == Size::full ? 4'000'000 : 15'000; }

  std::vector<float> expected(std::span<const float> input) const override {
    std::vector<float> sums(groups_for(input_count(), kBlock));
    for (size_t i = 0; i < input.size(); ++i) sums[i / kBlock] += input[i];
    return sums;
  }

  static constexpr uint32_t kBlock = 512;
};

class Transpose final : public FloatKernel {
 public:
  Transpose(const Device& device, Size size)
      : FloatKernel(device, side(size) * side(size), side(size) * side(size), 0), side_(side(size)) {
    use(device, shaders::kTransposeComp, {storage(input_), storage(output_)});
  }

  void record(Commands& commands) const override { dispatch(commands, {side_ / 32, side_ / 32}, side_); }

 private:
  static uint32_t side(Size size) { return size == Size::full ? 1984 : 96; }

  std::vector<float> expected(std::span<const float> input) const override {
    std::vector<float> transposed(input.size());
    for (size_t i = 0; i < input.size(); ++i) transposed[i] = input[i % side_ * side_ + i / side_];
    return transposed;
  }

  uint32_t side_;
};

class Particles final : public FloatKernel {
 public:
  Particles(const Device& device, Size size) : FloatKernel(device, 8 * particles(size), 8 * particles(size), 2e-3) {
    use(device, shaders::kParticlesComp, {storage(input_), storage(output_)});
  }

  void record(Commands& commands) const override {
    const uint32_t count = input_count() / 8;
    dispatch(commands, {groups_for(count, 64), 1}, CountAndFloat{count, kSeconds});
  }

 private:
  static size_t particles(Size size) { return size == Size::full ? 1'000'000 : 5'000; }

  std::vector<float> expected(std::span<const float> /*input*/) const override {
    std::vector<float> floats;
    uint32_t id = 0;
    for (const Particle& before : input_.view<Particle>()) {
      const auto [position, velocity] = advanced(before, id++, kSeconds);
      for (const vec4& part : {position, velocity}) floats.insert(floats.end(), {part.x, part.y, part.z, part.w});
    }
    return floats;
  }

  static constexpr float kSeconds = 1.0f / 64;
};

class Convolve final : public FloatKernel {
 public:
  Convolve(const Device& device, Size size)
      : FloatKernel(device, pixels(size), pixels(size), 1e-4),
        parameters_{{picture_size(size).width, picture_size(size).height}, kRadius},
        weights_(device, random_floats(kSide * kSide, 2)) {
    use(device, shaders::kConvolveComp, {storage(input_), storage(weights_), storage(output_)});
  }

  void record(Commands& commands) const override {
    dispatch(commands, {groups_for(parameters_.size.x, 8), groups_for(parameters_.size.y, 8)}, parameters_);
  }

 private:
  static size_t pixels(Size size) { return size_t{picture_size(size).width} * picture_size(size).height; }

  std::vector<float> expected(std::span<const float> input) const override {
    const ivec2 size = parameters_.size;
    std::vector<float> result(input.size());
    for (int i = 0; i < size.x * size.y; ++i) {
      for (int j = 0; j < kSide * kSide; ++j) {
        const ivec2 tap = clamp(ivec2(i % size.x + j % kSide, i / size.x + j / kSide) - kRadius, ivec2(0), size - 1);
        result[i] += weights_.view<float>()[j] * input[tap.y * size.x + tap.x];
      }
    }
    return result;
  }

  static constexpr int kRadius = 2;
  static constexpr int kSide = 2 * kRadius + 1;
  struct Parameters {
    ivec2 size;
    int radius;
  };
  Parameters parameters_;
  Buffer weights_;
};

class Sort final : public ComputeWorkload {
 public:
  Sort(const Device& device, Size size)
      : blocks_(size == Size::full ? 1024 : 4),
        keys_(device, sizeof(uint32_t) * kBlock * blocks_),
        sorted_(device, keys_.size_bytes()) {
    Random random(1);
    for (uint32_t& key : keys_.view<uint32_t>()) key = random.bits();
    use(device, shaders::kSortComp, {storage(keys_), storage(sorted_)});
  }

  void record(Commands& commands) const override { dispatch(commands, {blocks_, 1}); }

  void spoil() const override { overwrite(sorted_); }

  Verdict verify() const override {
    std::vector<uint32_t> expected = keys_.read<uint32_t>();
    for (auto block = expected.begin(); block != expected.end(); block += kBlock) std::sort(block, block + kBlock);
    return compare(sorted_.view<uint32_t>(), expected, {});
  }

 private:
  static constexpr uint32_t kBlock = 512;
  uint32_t blocks_;
  Buffer keys_, sorted_;
};

class Tonemap final : public ComputeWorkload {
 public:
  Tonemap(const Device& device, Size size)
      : size_(picture_size(size).width, picture_size(size).height),
        scene_size_(size_ * 3 / 4),
        scene_(device, {VK_FORMAT_R16G16B16A16_SFLOAT, uint32_t(scene_size_.x), uint32_t(scene_size_.y)}),
        picture_(device,
                 {.width = uint32_t(size_.x), .height = uint32_t(size_.y), .usage = VK_IMAGE_USAGE_STORAGE_BIT}),
        sampler_(make_sampler(device, {.address = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE})) {
    for (const uint32_t pixel : photograph(scene_size_.x, scene_size_.y, 1)) {
      texels_.push_back(packHalf4x16(1.5f * unpack_color(pixel)));
    }
    scene_.write(texels_);
    use(device, shaders::kTonemapComp, {sampled(scene_, sampler_), storage(picture_)});
  }

  void record(Commands& commands) const override {
    dispatch(commands, {groups_for(size_.x, 8), groups_for(size_.y, 8)});
  }

  void spoil() const override { overwrite(picture_); }

  Verdict verify() const override {
    std::vector<uint32_t> expected;
    for (int y = 0; y < size_.y; ++y) {
      for (int x = 0; x < size_.x; ++x) {
        const vec2 uv = (vec2(x, y) + 0.5f) / vec2(size_);
        expected.push_back(pack_color(tonemapped(bilinear(uv), uv)));
      }
    }
    return compare_pixels(picture_.read(), expected, {2});
  }

  const Image* picture() const override { return &picture_; }

 private:
  vec3 bilinear(vec2 uv) const {
    const vec2 position = uv * vec2(scene_size_) - 0.5f;
    const auto texel = [&](int x, int y) {
      const ivec2 at = clamp(ivec2(floor(position)) + ivec2(x, y), ivec2(0), scene_size_ - 1);
      return vec3(unpackHalf4x16(texels_[at.y * scene_size_.x + at.x]));
    };
    const vec2 weight = fract(position);
    return mix(mix(texel(0, 0), texel(1, 0), weight.x), mix(texel(0, 1), texel(1, 1), weight.x), weight.y);
  }

  ivec2 size_, scene_size_;
  std::vector<uint64_t> texels_;
  Image scene_, picture_;
  Owned<VkSampler> sampler_;
};

constexpr WorkloadKind kWorkloads[] = {
    {"nbody", "Gravity among 4,096 bodies", make_workload<NBody>},
    {"matvec", "4096² matrix of 4-bit weights times a vector", make_workload<MatVec>},
    {"reduce", "Tree reduction in shared memory, 4M values", make_workload<Reduce>},
    {"transpose", "Transposing 1984² floats through a tile", make_workload<Transpose>},
    {"sort", "Bitonic sort in shared memory, 512k keys", make_workload<Sort>},
    {"particles", "A step of 1M particles, as an array of structures", make_workload<Particles>},
    {"convolve", "5×5 convolution of a buffer, 1280×720", make_workload<Convolve>},
    {"tonemap", "Sampling half floats and tone mapping, 1280×720", make_workload<Tonemap>},
};

}  // namespace

std::span<const WorkloadKind> kernel_workloads() { return kWorkloads; }

}  // namespace tachylite::bench
