#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <limits>

#include "compiler/ir/image_access.h"
#include "compiler/library/format_codec.h"
#include "compiler/library/images.h"
#include "hw/abi/resources.h"
#include "runtime/image/descriptors.h"
#include "tests/image/fixture.h"

namespace tachylite::runtime {
namespace {

using ir::Attribute;
using ir::Builder;
using ir::Dimension;
using ir::Op;
using ir::Value;
using Vec4 = std::array<float, 4>;

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

VkSamplerCreateInfo sampler_of(VkFilter filter, VkSamplerAddressMode mode = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE) {
  return {.magFilter = filter,
          .minFilter = filter,
          .mipmapMode = VK_SAMPLER_MIPMAP_MODE_LINEAR,
          .addressModeU = mode,
          .addressModeV = mode,
          .addressModeW = mode,
          .maxLod = VK_LOD_CLAMP_NONE,
          .borderColor = VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE};
}

class Shaders : public ImageFixture {
 protected:
  void bind(const Image& image, const VkSamplerCreateInfo& sampler = {},
            VkSamplerReductionMode reduction = VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE) {
    set_.image = make_image_descriptor(
        image, {.viewType = image.type() == VK_IMAGE_TYPE_3D ? VK_IMAGE_VIEW_TYPE_3D : VK_IMAGE_VIEW_TYPE_2D_ARRAY,
                .format = image.format(),
                .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, image.level_count(), 0, image.layer_count()}});
    set_.sampler = make_sampler_descriptor(sampler, reduction);
  }

  /// Maps four words to four words. Image operations are run both inline and on the unit, which must agree.
  template <typename Result, typename Input>
  std::vector<Result> map(const std::vector<Input>& inputs, const std::function<Value*(Builder&, Value*)>& function) {
    std::vector<Texel> inline_results;
    for (const bool specialised : {true, false}) {
      auto shader = ir::build_kernel([&](Builder& b) {
        const ir::Type type = (std::is_same_v<Input, Vec4> ? ir::kF32 : ir::kU32).vector(4);
        Value* offset = b.imul(b.invocation_index(), 16);
        Value* result = function(b, b.load_memory(type, b.kernel_argument(ir::KernelArgument::word0), offset));
        b.store_memory(b.kernel_argument(ir::KernelArgument::word1), offset, result);
      });
      std::vector<uint64_t> keys;
      for (const library::ImageSlot slot : library::image_slots(*shader)) {
        if (specialised) keys.push_back(*pointer_to<uint64_t>(address_of(&set_) + slot.offset_bytes));
      }
      const bool has_images = library::lower_images(*shader, keys);
      const std::vector<Texel> results = run(std::move(shader), inputs.data(), inputs.size());
      if (specialised) inline_results = results;
      EXPECT_TRUE(results == inline_results);
      if (!has_images) break;
    }
    std::vector<Result> results(inputs.size());
    std::ranges::transform(inline_results, results.begin(), std::bit_cast<Result, Texel>);
    return results;
  }

  static Value* image_op(Builder& b, Op op, ir::ImageAccess access, Dimension dimension = Dimension::d2) {
    const auto descriptor = [&](size_t offset) {
      return b.value(Op::descriptor, ir::kU64, {b.u32(0)}, {{Attribute::offset, offset}});
    };
    access.image = descriptor(offsetof(Set, image));
    if (access.coordinate->type().is_float()) access.sampler = descriptor(offsetof(Set, sampler));
    const ir::Type type = op == Op::image_store ? ir::kVoid : ir::kF32.vector(4);
    return ir::build_image_op(b, op, type, access, {{Attribute::dimension, dimension}});
  }

  /// The last component of each point is its lod.
  std::vector<Vec4> sample(const std::vector<Vec4>& points, Dimension dimension = Dimension::d2, int offset = 0) {
    return map<Vec4>(points, [&](Builder& b, Value* point) {
      const unsigned count = dimension == Dimension::d2 ? 2 : 3;
      return image_op(b, Op::image_sample,
                      {.coordinate = b.slice(point, 0, count),
                       .lod = b.extract(point, 3),
                       .offset = offset == 0 ? nullptr : b.constant(ir::kU32.vector(count), offset)},
                      dimension);
    });
  }

  /// The last component of each place is its level.
  std::vector<Vec4> fetch(const std::vector<Texel>& places) {
    return map<Vec4>(places, [](Builder& b, Value* place) {
      return image_op(b, Op::image_fetch, {.coordinate = b.slice(place, 0, 2), .lod = b.extract(place, 3)});
    });
  }

  std::vector<Vec4> first_row_of_block(VkFormat format, const std::vector<uint32_t>& block) {
    const Image image = make_image(format, {4, 4, 1});
    write(image, block);
    bind(image);
    return fetch({{0}, {1}, {2}, {3}});
  }

  std::vector<Vec4> unpack_up_to(VkFormat format, uint32_t largest) {
    std::vector<Texel> texels(largest + 1);
    for (uint32_t i = 0; i <= largest; ++i) texels[i] = {i};
    return map<Vec4>(texels, [&](Builder& b, Value* words) {
      return library::unpack_texel(b, abi::format_of(format), b.components(words));
    });
  }

  std::vector<Texel> pack(VkFormat format, const std::vector<Vec4>& colors) {
    return map<Texel>(colors, [&](Builder& b, Value* color) {
      library::TexelWords words = library::pack_texel(b, abi::format_of(format), color);
      words.resize(4, b.u32(0));
      return b.vec(words);
    });
  }

 private:
  struct Set {
    abi::ImageDescriptor image;
    abi::SamplerDescriptor sampler;
  };

  std::vector<Texel> run(std::unique_ptr<ir::Shader> shader, const void* inputs, size_t count) {
    std::vector<Texel> padded(count + 1);
    std::copy_n(static_cast<const Texel*>(inputs), count, padded.begin());
    std::vector<Texel> results(count);
    const abi::ShaderResources resources = {.sets = {address_of(&set_)}};
    const std::unique_ptr<Kernel> kernel = device.compile(std::move(shader), "test");
    kernel->expect(count);
    engine.parallel_for(1, [&](uint32_t, Worker& worker) {
      kernel->run({.resources = address_of(&resources),
                   .words = {address_of(padded.data()), address_of(results.data())},
                   .invocation_count = static_cast<uint32_t>(count)},
                  worker);
    });
    return results;
  }

  Set set_;
};

TEST_F(Shaders, UnormValuesAreTheRoundedQuotients) {
  for (const auto& [format, largest] : {std::pair{VK_FORMAT_R8_UNORM, 255U},
                                        {VK_FORMAT_B5G6R5_UNORM_PACK16, 31U},
                                        {VK_FORMAT_A2B10G10R10_UNORM_PACK32, 1023U},
                                        {VK_FORMAT_R16_UNORM, 65535U},
                                        {VK_FORMAT_R8_SNORM, 127U}}) {
    const std::vector<Vec4> colors = unpack_up_to(format, largest);
    for (uint32_t i = 0; i <= largest; ++i) ASSERT_EQ(colors[i][0], float(i) / float(largest)) << format << " " << i;
  }
}

TEST_F(Shaders, SrgbFollowsItsCurveAndComesBack) {
  const std::vector<Vec4> colors = unpack_up_to(VK_FORMAT_R8_SRGB, 255);
  const std::vector<Texel> codes = pack(VK_FORMAT_R8_SRGB, colors);
  for (uint32_t i = 0; i < 256; ++i) {
    const double linear = colors[i][0];
    EXPECT_NEAR(255 * (linear <= 0.0031308 ? 12.92 * linear : 1.055 * std::pow(linear, 1 / 2.4) - 0.055), i, 0.02);
    EXPECT_EQ(codes[i][0], i);
  }
  EXPECT_EQ(colors[0][0], 0);
  EXPECT_EQ(colors[255][0], 1);
}

TEST_F(Shaders, StoresWriteWhatClearsDo) {
  const std::vector<Vec4> colors = {{0, 1, -1, 0.3F},
                                    {0.123F, 0.9999F, 1e-5F, -0.6F},
                                    {7, 65504, 1e9F, -1e9F},
                                    {3e-6F, 1e-7F, 65100, 0.7F},
                                    {kInfinity, -kInfinity, 100.3F, 2}};
  for (const abi::Format& format : abi::all_formats()) {
    if (format.block_bytes == 0 || format.encoding != abi::Encoding::channels) continue;
    const std::vector<Texel> texels = pack(format.vk, colors);
    for (size_t i = 0; i < colors.size(); ++i) {
      EXPECT_EQ(texels[i], pack_color(format.vk, std::bit_cast<VkClearColorValue>(colors[i])))
          << format.name << " " << i;
    }
  }
}

TEST_F(Shaders, FiltersRedAndGreenAtThreeToOne) {
  const Image image = make_image(VK_FORMAT_R8G8B8A8_UNORM, {2, 1, 1});
  write<uint32_t>(image, {0xff0000ff, 0xff00ff00});
  bind(image, sampler_of(VK_FILTER_LINEAR));
  const std::vector<Vec4> colors = sample({{0.375F, 0.5F}});
  EXPECT_EQ(colors[0], (Vec4{0.75F, 0.25F, 0, 1}));
  EXPECT_EQ(pack(VK_FORMAT_R8G8B8A8_UNORM, colors)[0][0], 0xff0040bfU);
}

/// The specification's "Wrapping Operation". The border is -1.
int wrapped(int i, int size, int mode) {
  const auto modulo = [](int n, int m) { return (n % m + m) % m; };
  const auto mirror = [](int n) { return n >= 0 ? n : -(1 + n); };
  switch (mode) {
    case VK_SAMPLER_ADDRESS_MODE_REPEAT: return modulo(i, size);
    case VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT: return size - 1 - mirror(modulo(i, 2 * size) - size);
    case VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE: return std::clamp(i, 0, size - 1);
    case VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER: return i < 0 || i >= size ? -1 : i;
    default: return std::min(mirror(i), size - 1);
  }
}

constexpr int kWidth = 3;
constexpr int kHeight = 2;
constexpr std::array<float, 6> kReds = {0, 1, 0.2F, 0.8F, 0.4F, 0.6F};

double expected_red(const Vec4& point, VkFilter filter, int mode, int offset) {
  const auto red = [&](double x, double y) {
    const int i = wrapped(static_cast<int>(std::floor(x)), kWidth, mode);
    const int j = wrapped(static_cast<int>(std::floor(y)), kHeight, mode);
    return i < 0 || j < 0 ? 1.0 : kReds[j * kWidth + i];
  };
  const double u = double{point[0]} * kWidth + offset;
  const double v = double{point[1]} * kHeight + offset;
  if (filter == VK_FILTER_NEAREST) return red(u, v);
  const auto row = [&](double y) { return std::lerp(red(u - 0.5, y), red(u + 0.5, y), u - 0.5 - std::floor(u - 0.5)); };
  return std::lerp(row(v - 0.5), row(v + 0.5), v - 0.5 - std::floor(v - 0.5));
}

TEST_F(Shaders, WrapsAsSpecifiedInEachTexelSize) {
  std::vector<Vec4> points;
  for (int i = -150; i < 150; ++i) points.push_back({(float(i) + 0.5F) / 64, (float(i * 37 % 151) + 0.5F) / 64});
  for (const VkFormat format : {VK_FORMAT_R8_UNORM, VK_FORMAT_B8G8R8_UNORM, VK_FORMAT_B8G8R8A8_UNORM,
                                VK_FORMAT_R16_UNORM, VK_FORMAT_R32G32_SFLOAT}) {
    const Image image = make_image(format, {kWidth, kHeight, 1});
    for (int i = 0; i < kWidth * kHeight; ++i) {
      clear_tile(image.surface(VK_IMAGE_ASPECT_COLOR_BIT, 0), {{i % kWidth, i / kWidth}, {1, 1}},
                 pack_color(format, {{kReds[i], 1, 1, 1}}));
    }
    for (int mode = 0; mode <= VK_SAMPLER_ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE; ++mode) {
      for (const VkFilter filter : {VK_FILTER_NEAREST, VK_FILTER_LINEAR}) {
        bind(image, sampler_of(filter, static_cast<VkSamplerAddressMode>(mode)));
        const int offset = format == VK_FORMAT_R16_UNORM ? -7 : 0;
        const std::vector<Vec4> colors = sample(points, Dimension::d2, offset);
        for (size_t i = 0; i < points.size(); ++i) {
          ASSERT_NEAR(colors[i][0], expected_red(points[i], filter, mode, offset), 2e-5)
              << "format " << format << ", mode " << mode << ", filter " << filter << ", point " << i;
        }
      }
    }
  }
}

TEST_F(Shaders, WildCoordinatesStayOnTheImage) {
  const Image image = make_image(VK_FORMAT_R8_UNORM, {5, 5, 5}, {.levels = 3});
  clear_image(engine, image, {{{1}}}, {VK_IMAGE_ASPECT_COLOR_BIT, 0, 3, 0, 1});
  bind(image, sampler_of(VK_FILTER_LINEAR));
  const std::vector<Vec4> points = {{1e30F, -1e30F, kInfinity, 1e30F}, {kNan, kNan, -kInfinity, kNan}};
  for (const Vec4& color : sample(points, Dimension::d3)) EXPECT_EQ(color[0], 1);
  bind(image, sampler_of(VK_FILTER_LINEAR, VK_SAMPLER_ADDRESS_MODE_REPEAT));
  for (const Vec4& color : sample(points, Dimension::d3)) EXPECT_EQ(color[3], 1);
}

TEST_F(Shaders, AnInfiniteNeighbourWithNoWeightDoesNotCount) {
  const Image image = make_image(VK_FORMAT_R32_SFLOAT, {2, 1, 1});
  write<float>(image, {3, kInfinity});
  bind(image, sampler_of(VK_FILTER_LINEAR));
  EXPECT_EQ(sample({{0.25F, 0.5F}})[0][0], 3);
}

TEST_F(Shaders, TakesTheLeastOfTheTexelsThatHaveWeight) {
  const Image image = make_image(VK_FORMAT_R32_SFLOAT, {2, 2, 1});
  write<float>(image, {4, 3, 2, 1});
  bind(image, sampler_of(VK_FILTER_LINEAR), VK_SAMPLER_REDUCTION_MODE_MIN);
  const std::vector<Vec4> colors = sample({{0.25F, 0.25F}, {0.5F, 0.25F}, {0.3F, 0.3F}});
  EXPECT_EQ((Vec4{colors[0][0], colors[1][0], colors[2][0]}), (Vec4{4, 3, 1}));
}

TEST_F(Shaders, GradientsChooseTheLevelByTheirLength) {
  const Image image = make_image(VK_FORMAT_R32_SFLOAT, {64, 64, 1}, {.levels = 7});
  for (uint32_t level = 0; level < 7; ++level) {
    clear_image(engine, image, {{{float(level)}}}, {VK_IMAGE_ASPECT_COLOR_BIT, level, 1, 0, 1});
  }
  std::vector<Vec4> gradients;
  for (int i = 1; i < 100; ++i) gradients.push_back({float(i) * 0.003F, float(i) * 0.004F, 0, 1.0F / 64});
  const auto levels = [&] {
    return map<Vec4>(gradients, [](Builder& b, Value* input) {
      return image_op(
          b, Op::image_sample,
          {.coordinate = b.zero(ir::kF32.vector(2)), .ddx = b.slice(input, 0, 2), .ddy = b.slice(input, 2, 2)});
    });
  };
  VkSamplerCreateInfo sampler = sampler_of(VK_FILTER_LINEAR);
  for (const float anisotropy : {1.0F, 4.0F}) {
    sampler.anisotropyEnable = VK_TRUE;
    sampler.maxAnisotropy = anisotropy;
    bind(image, sampler);
    const std::vector<Vec4> found = levels();
    for (int i = 1; i < 100; ++i) {
      EXPECT_NEAR(found[i - 1][0], std::max(std::log2(i * 0.005 * 64 / anisotropy), 0.0), 1.0 / 256) << i;
    }
  }
}

TEST_F(Shaders, CubesHaveNoSeams) {
  // Each texel holds the point of the cube's surface at its centre, from the specification's table of faces.
  constexpr int kSize = 4;
  std::vector<Vec4> centres;
  for (int i = 0; i < 6 * kSize * kSize; ++i) {
    const float s = float(i % kSize * 2 + 1) / kSize - 1;
    const float t = float(i / kSize % kSize * 2 + 1) / kSize - 1;
    const std::array<Vec4, 6> faces = {{{1, -t, -s}, {-1, -t, s}, {s, 1, t}, {s, -1, -t}, {s, -t, 1}, {-s, -t, -1}}};
    centres.push_back(faces[i / (kSize * kSize)]);
  }
  const Image image = make_image(VK_FORMAT_R32G32B32A32_SFLOAT, {kSize, kSize, 1}, {.layers = 6});
  write(image, centres);
  bind(image, sampler_of(VK_FILTER_LINEAR));
  EXPECT_EQ(sample(centres, Dimension::cube), centres);

  // On an edge, the two texels that meet there count alike.
  std::vector<Vec4> edges;
  for (int i = 0; i < 12; ++i) {
    Vec4& point = edges.emplace_back();
    point[i % 3] = 0.25F;
    point[(i + 1) % 3] = i / 3 % 2 == 0 ? 1 : -1;
    point[(i + 2) % 3] = i / 6 == 0 ? 1 : -1;
  }
  const std::vector<Vec4> colors = sample(edges, Dimension::cube);
  for (int i = 0; i < 12; ++i) {
    for (int c = 0; c < 3; ++c) EXPECT_EQ(colors[i][c], edges[i][c] * (c == i % 3 ? 1 : 0.875F)) << i;
  }
}

TEST_F(Shaders, GathersInTheSpecifiedOrder) {
  const Image image = make_image(VK_FORMAT_R32_SFLOAT, {2, 2, 1});
  write<float>(image, {1, 2, 3, 4});
  bind(image, sampler_of(VK_FILTER_NEAREST));
  const std::vector<Vec4> gathered = map<Vec4>(
      std::vector<Vec4>{{0.5F, 0.5F}, {1, 0.5F}},
      [](Builder& b, Value* point) { return image_op(b, Op::image_gather, {.coordinate = b.slice(point, 0, 2)}); });
  EXPECT_EQ(gathered, (std::vector<Vec4>{{3, 4, 2, 1}, {4, 4, 2, 2}}));
}

TEST_F(Shaders, WhatLiesOutsideReadsZeroAndIsNotWritten) {
  const Image image = make_image(VK_FORMAT_R32_SFLOAT, {2, 2, 1});
  bind(image);
  const std::vector<Texel> places = {{1, 0}, {2, 0}, {~0U, 1}, {0, 2}, {1U << 30, 0}};
  map<Texel>(places, [](Builder& b, Value* place) {
    image_op(b, Op::image_store, {.coordinate = b.slice(place, 0, 2), .value = b.constant(ir::kF32.vector(4), 5)});
    return place;
  });
  EXPECT_EQ(read<float>(image), (std::vector<float>{0, 5, 0, 0}));
  write<float>(image, {1, 2, 3, 4});
  const Vec4 none = {0, 0, 0, 1};
  EXPECT_EQ(fetch(places), (std::vector<Vec4>{{2, 0, 0, 1}, none, none, none, none}));
  EXPECT_EQ(fetch({{0, 0, 0, 1}})[0], none);
}

TEST_F(Shaders, ANullDescriptorReadsZero) {
  EXPECT_EQ(sample({{0.5F, 0.5F}})[0], Vec4{});
  EXPECT_EQ(fetch({{0, 0}})[0], Vec4{});
}

TEST_F(Shaders, DecodesBc1InBothModes) {
  constexpr uint32_t kIndices = 0b11'10'01'00;
  EXPECT_EQ(first_row_of_block(VK_FORMAT_BC1_RGBA_UNORM_BLOCK, {0x001f'f800, kIndices}),
            (std::vector<Vec4>{{1, 0, 0, 1}, {0, 0, 1, 1}, {2 / 3.0F, 0, 1 / 3.0F, 1}, {1 / 3.0F, 0, 2 / 3.0F, 1}}));
  EXPECT_EQ(first_row_of_block(VK_FORMAT_BC1_RGBA_UNORM_BLOCK, {0xf800'001f, kIndices})[3], Vec4{});
  EXPECT_EQ(first_row_of_block(VK_FORMAT_BC1_RGB_UNORM_BLOCK, {0xf800'001f, kIndices})[3], (Vec4{0, 0, 0, 1}));
}

TEST_F(Shaders, DecodesSignedBc4) {
  // The endpoints are -128, which means -1, and 0. The indices are 0, 2, 6 and 7.
  const std::vector<Vec4> row = first_row_of_block(VK_FORMAT_BC4_SNORM_BLOCK, {07620U << 16 | 0x0080, 0});
  const Vec4 expected = {-1, -0.8F, -1, 1};
  for (size_t i = 0; i < 4; ++i) EXPECT_NEAR(row[i][0], expected[i], 2e-5);
}

TEST_F(Shaders, DecodesBc7) {
  // Mode 6. Red runs from 0 to 255 and the rest from 0 to 1, by their parity bits. The indices are 0, 15, 8 and 1.
  const std::vector<Vec4> row = first_row_of_block(VK_FORMAT_BC7_UNORM_BLOCK, {0x40 | 0x7fU << 14, 0, 0x18f1, 0});
  const Vec4 reds = {0, 255, 135, 16};
  for (size_t i = 0; i < 4; ++i) EXPECT_EQ(row[i][0], reds[i] / 255);
  EXPECT_EQ(row[1][3], 1 / 255.0F);
}

TEST_F(Shaders, DecodesBc6h) {
  // Mode 3. Red runs from the largest value to zero. The indices are 0, 15, 0 and 0.
  const std::vector<Vec4> row = first_row_of_block(VK_FORMAT_BC6H_UFLOAT_BLOCK, {3 | 0x3ffU << 5, 0, 0xf0, 0});
  EXPECT_EQ(row[0], (Vec4{65504, 0, 0, 1}));
  EXPECT_EQ(row[1], (Vec4{0, 0, 0, 1}));
}

}  // namespace
}  // namespace tachylite::runtime
