#include <cstddef>
#include <optional>

#include "bench/shaders/shaders.h"
#include "bench/workload.h"
#include "bench/workloads/reference.h"
#include "samples/support/geometry.h"

namespace tachylite::bench {
namespace {

using namespace glm;
using namespace support;
using reference::Fragment;
using reference::Framebuffer;
using reference::ShadedVertex;

#include "bench/shaders/lighting.glsl"
#include "bench/shaders/raymarch.glsl"

constexpr vec4 kBackground(0.2f, 0.2f, 0.4f, 1);
constexpr VkFormat kDepthFormat = VK_FORMAT_D32_SFLOAT;
constexpr VkShaderStageFlags kGraphicsStages = VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT;

/// One rendering pass with one pipeline, which clears and draws an R8G8B8A8 picture.
class RasterWorkload : public Workload {
 public:
  void compile(const Device& device) final { pipeline_.emplace(device, pipeline_info_); }

  void record(Commands& commands) const final {
    // Only the picture is kept, as in a real frame.
    commands.begin_rendering(
        {.colors = {multisampled_ ? &*multisampled_ : &picture_},
         .depth = depth_ ? &*depth_ : nullptr,
         .resolve = multisampled_ ? &picture_ : nullptr,
         .clear_color = {{kBackground.r, kBackground.g, kBackground.b, kBackground.a}},
         .color_store = multisampled_ ? VK_ATTACHMENT_STORE_OP_DONT_CARE : VK_ATTACHMENT_STORE_OP_STORE,
         .depth_store = VK_ATTACHMENT_STORE_OP_DONT_CARE});
    commands.bind(*pipeline_);
    draw(commands);
    vkCmdEndRendering(commands);
  }

  void spoil() const final { overwrite(picture_); }
  Verdict verify() const final { return compare_pixels(picture_.read(), expected_pixels(), tolerance_); }
  const Image* picture() const final { return &picture_; }

 protected:
  RasterWorkload(const Device& device, VkExtent2D extent, Tolerance tolerance)
      : tolerance_(tolerance),
        subpixel_bits_(device.properties().limits.subPixelPrecisionBits),
        picture_(device,
                 {.width = extent.width, .height = extent.height, .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT}) {}

  /// Keeps the description for compile(), and makes the attachments that it needs.
  void use(const Device& device, const GraphicsInfo& info) {
    pipeline_info_ = info;
    ImageInfo attachment = picture_.info();
    attachment.samples = info.samples;
    if (info.samples != VK_SAMPLE_COUNT_1_BIT) multisampled_.emplace(device, attachment);
    attachment.format = info.depth;
    attachment.usage = VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT;
    if (info.depth != VK_FORMAT_UNDEFINED) depth_.emplace(device, attachment);
  }

  virtual void draw(Commands& commands) const = 0;
  virtual std::vector<uint32_t> expected_pixels() const = 0;

  vec2 screen() const { return {picture_.info().width, picture_.info().height}; }
  float aspect() const { return screen().x / screen().y; }
  Framebuffer blank_reference() const {
    return {picture_.info().width, picture_.info().height, pipeline_info_.samples, subpixel_bits_, kBackground};
  }

 private:
  Tolerance tolerance_;
  uint32_t subpixel_bits_;
  Image picture_;
  std::optional<Image> multisampled_;
  std::optional<Image> depth_;
  GraphicsInfo pipeline_info_;
  std::optional<Pipeline> pipeline_;
};

/// Copies of one lit mesh, scattered in no order through the space before the camera.
class LitObjects : public RasterWorkload {
 protected:
  struct Camera {
    mat4 view_projection;
    vec4 eye;
  };
  struct Object {
    mat4 model;
    vec4 color;
  };

  LitObjects(const Device& device, Size size, Mesh mesh, uint32_t count, float scale)
      : RasterWorkload(device, picture_size(size), {3, 0.003}),
        mesh_(std::move(mesh)),
        mesh_buffers_(device, mesh_),
        camera_{perspective_camera(kEye, vec3(0), 45, aspect(), 4, 40), vec4(kEye, 1)},
        camera_buffer_(device, sizeof camera_, VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT, &camera_) {
    Random random(1);
    for (uint32_t i = 0; i < count; ++i) {
      const vec3 position = random.point(-1, 1) * vec3(11, 6, 4);
      const vec3 axis = random.point(-1, 1);
      objects_.push_back({placement(position, scale, random.between(0, kTau), axis), vec4(random.point(0.2f, 1), 1)});
    }
  }

  static GraphicsInfo solid(Spirv vertex, Spirv fragment, std::vector<VkDescriptorSetLayout> sets,
                            VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT) {
    return {.vertex = vertex,
            .fragment = fragment,
            .sets = std::move(sets),
            .buffers = {Vertex::layout()},
            .cull = VK_CULL_MODE_BACK_BIT,
            .samples = samples,
            .depth = kDepthFormat};
  }

  std::vector<uint32_t> expected_pixels() const final {
    Framebuffer framebuffer = blank_reference();
    std::vector<ShadedVertex> vertices;
    for (const Object& object : objects_) {
      vertices.clear();
      for (const Vertex& vertex : mesh_.vertices) {
        const vec4 world = object.model * vec4(vertex.position, 1);
        vertices.push_back({camera_.view_projection * world, {world, object.model * vec4(vertex.normal, 0), vec4(0)}});
      }
      framebuffer.draw(vertices, mesh_.indices, reference::Mode::solid, [&](const Fragment& fragment) {
        const reference::Varyings varyings = fragment.varyings();
        return lit(varyings[0], varyings[1], kEye, object.color);
      });
    }
    return framebuffer.resolve();
  }

  static constexpr vec3 kEye{0, 0, 16};
  Mesh mesh_;
  MeshBuffers mesh_buffers_;
  Camera camera_;
  Buffer camera_buffer_;
  std::vector<Object> objects_;
};

/// One instanced draw of rings, each of 4 × kRows² triangles.
template <uint32_t kRows, VkSampleCountFlagBits kSamples>
class Rings final : public LitObjects {
 public:
  Rings(const Device& device, Size size)
      : LitObjects(device, size, size == Size::full ? torus(2 * kRows, kRows, 0.4f) : torus(12, 6, 0.4f),
                   size == Size::full ? 74 : 20, 1.3f),
        instances_(device, objects_),
        set_(device, {uniform(camera_buffer_), storage(instances_)}, kGraphicsStages) {
    use(device, solid(shaders::kInstancesVert, shaders::kInstancesFrag, {set_.layout()}, kSamples));
  }

 private:
  void draw(Commands& commands) const override {
    commands.bind_set(0, set_);
    mesh_buffers_.bind(commands);
    mesh_buffers_.draw(commands, uint32_t(objects_.size()));
  }

  Buffer instances_;
  DescriptorSet set_;
};

/// The scene of the row `triangles`, by way of a geometry shader, tessellation or a mesh shader.
template <VkShaderStageFlagBits kStage>
class StagedRings final : public LitObjects {
 public:
  StagedRings(const Device& device, Size size)
      : LitObjects(device, size, torus(2 * patch_rows(size) * kPatchSide, patch_rows(size) * kPatchSide, 0.4f),
                   size == Size::full ? 74 : 20, 1.3f),
        patch_count_(uint32_t(objects_.size()) * 2 * patch_rows(size) * patch_rows(size)),
        instances_(device, objects_),
        set_(device, {uniform(camera_buffer_), storage(instances_)}, kGraphicsStages | kStage) {
    GraphicsInfo info = solid(shaders::kInstancesVert, shaders::kInstancesFrag, {set_.layout()});
    if (kStage == VK_SHADER_STAGE_GEOMETRY_BIT) {
      info.more_stages = {{kStage, shaders::kInstancesGeom}};
    } else if (kStage == VK_SHADER_STAGE_MESH_BIT_EXT) {
      info.vertex = {};
      info.more_stages = {{kStage, shaders::kRingMesh}};
    } else {
      info.vertex = shaders::kRingVert;
      info.more_stages = {{VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT, shaders::kRingTesc}, {kStage, shaders::kRingTese}};
      info.topology = VK_PRIMITIVE_TOPOLOGY_PATCH_LIST;
      info.patch_vertices = 1;
    }
    if (kStage != VK_SHADER_STAGE_GEOMETRY_BIT) info.buffers.clear();
    info.constants = {2 * patch_rows(size), patch_rows(size)};
    use(device, info);
  }

 private:
  static constexpr uint32_t kPatchSide = 8;
  static uint32_t patch_rows(Size size) { return size == Size::full ? 4 : 2; }

  void draw(Commands& commands) const override {
    commands.bind_set(0, set_);
    if (kStage == VK_SHADER_STAGE_GEOMETRY_BIT) {
      mesh_buffers_.bind(commands);
      mesh_buffers_.draw(commands, uint32_t(objects_.size()));
    } else if (kStage == VK_SHADER_STAGE_MESH_BIT_EXT) {
      vkCmdDrawMeshTasksEXT(commands, patch_count_, 1, 1);
    } else {
      vkCmdDraw(commands, patch_count_, 1, 0, 0);
    }
  }

  uint32_t patch_count_;
  Buffer instances_;
  DescriptorSet set_;
};

/// A draw for each cube, with its matrix in push constants and a change of material every few draws.
template <uint32_t kCubes>
class SmallDraws final : public LitObjects {
 public:
  SmallDraws(const Device& device, Size size)
      : LitObjects(device, size, cube(), size == Size::full ? kCubes : 100, size == Size::full ? 0.1f : 0.5f),
        camera_set_(device, {uniform(camera_buffer_)}, kGraphicsStages) {
    for (size_t i = 0; i < kMaterials; ++i) {
      materials_.emplace_back(device, sizeof(vec4), VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT, &objects_[i].color);
      material_sets_.emplace_back(device, std::vector{uniform(materials_.back())}, VK_SHADER_STAGE_FRAGMENT_BIT);
    }
    for (size_t i = 0; i < objects_.size(); ++i) objects_[i].color = materials_[material_of(i)].view<vec4>()[0];
    use(device, solid(shaders::kObjectVert, shaders::kObjectFrag, {camera_set_.layout(), material_sets_[0].layout()}));
  }

 private:
  static size_t material_of(size_t object) { return object / kDrawsPerMaterial % kMaterials; }

  void draw(Commands& commands) const override {
    commands.bind_set(0, camera_set_);
    mesh_buffers_.bind(commands);
    for (size_t i = 0; i < objects_.size(); ++i) {
      if (i % kDrawsPerMaterial == 0) commands.bind_set(1, material_sets_[material_of(i)]);
      commands.push(objects_[i].model);
      mesh_buffers_.draw(commands);
    }
  }

  static constexpr size_t kMaterials = 32;
  static constexpr size_t kDrawsPerMaterial = 10;
  DescriptorSet camera_set_;
  std::vector<Buffer> materials_;
  std::vector<DescriptorSet> material_sets_;
};

/// The same texels for the reference and on the device.
struct SharedTexture {
  SharedTexture(const Device& device, reference::Texture source)
      : texture(std::move(source)),
        image(device,
              {.width = texture.size(), .height = texture.size(), .levels = uint32_t(texture.levels().size())}) {
    for (uint32_t level = 0; level < image.info().levels; ++level) image.write(texture.levels()[level], {level});
  }

  reference::Texture texture;
  Image image;
};

/// Rolling ground that fills the picture, seen at a slant so that each texture is read at several levels.
class Terrain final : public RasterWorkload {
 public:
  Terrain(const Device& device, Size size) : Terrain(device, size, picture_size(size)) {}

  static std::unique_ptr<Workload> make_tenfold(const Device& device, Size size) {
    const vec2 extent = vec2(picture_size(size).width, picture_size(size).height) * std::sqrt(10.0f) + 0.5f;
    return std::make_unique<Terrain>(device, size, VkExtent2D{uint32_t(extent.x), uint32_t(extent.y)});
  }

  Terrain(const Device& device, Size size, VkExtent2D extent)
      : RasterWorkload(device, extent, {5, 0.005}),
        mesh_(surface(
            24, 24,
            [](float u, float v) { return vec3(60 * u - 30, 0.3f * std::sin(17 * u) * std::sin(13 * v), -30 * v); })),
        mesh_buffers_(device, mesh_),
        camera_{perspective_camera({0, 4, 1}, {0.5f, 0, -4.5f}, 45, aspect(), 0.5f, 60), 0.16f},
        sampler_(make_sampler(device)) {
    const uint32_t texels = size == Size::full ? 1024 : 128;
    std::vector<Binding> bindings;
    for (uint32_t i = 0; i < 4; ++i) {
      textures_.emplace_back(device, reference::Texture(texels, speckles(texels, i), level_count(texels, texels)));
      bindings.push_back(sampled(textures_.back().image, sampler_));
    }
    set_.emplace(device, bindings, VK_SHADER_STAGE_FRAGMENT_BIT);
    use(device, {.vertex = shaders::kTerrainVert,
                 .fragment = shaders::kTerrainFrag,
                 .sets = {set_->layout()},
                 .buffers = {Vertex::layout()},
                 .cull = VK_CULL_MODE_BACK_BIT,
                 .depth = kDepthFormat});
  }

 private:
  /// Every level has strong detail that the next one lacks, so that cheaper filtering shows as a wrong result.
  static std::vector<uint32_t> speckles(uint32_t size, uint32_t seed) {
    std::vector<uint32_t> texels;
    for (uint32_t y = 0; y < size; ++y) {
      for (uint32_t x = 0; x < size; ++x) {
        vec3 color(0.55f);
        for (uint32_t level = 0; level < 6; ++level) {
          color += Random((x >> level) + (y >> level << 12) + ((seed * 8 + level) << 24)).point(-0.2f, 0.2f);
        }
        texels.push_back(pack_color({max(color, 0.1f), 1}));
      }
    }
    return texels;
  }

  void draw(Commands& commands) const override {
    commands.bind_set(0, *set_);
    commands.push(camera_);
    mesh_buffers_.bind(commands);
    mesh_buffers_.draw(commands);
  }

  std::vector<uint32_t> expected_pixels() const override {
    std::vector<ShadedVertex> vertices;
    vertices.reserve(mesh_.vertices.size());
    for (const Vertex& vertex : mesh_.vertices) {
      const vec4 uv(vertex.position.x, vertex.position.z, 0, 0);
      vertices.push_back(
          {camera_.view_projection * vec4(vertex.position, 1), {uv * camera_.uv_scale, vec4(0), vec4(0)}});
    }
    Framebuffer framebuffer = blank_reference();
    framebuffer.draw(vertices, mesh_.indices, reference::Mode::solid, [&](const Fragment& fragment) {
      const vec2 uv(fragment.varyings()[0]);
      const vec2 uv_dx = vec2(fragment.varyings({1, 0})[0]) - uv;
      const vec2 uv_dy = vec2(fragment.varyings({0, 1})[0]) - uv;
      const auto layer = [&](int i, float scale) {
        return vec3(textures_[i].texture.trilinear(uv * scale, uv_dx * scale, uv_dy * scale));
      };
      const vec3 weights = layer(0, 0.6f);
      const vec3 sum = weights.r * layer(1, 1) + weights.g * layer(2, 1.5f) + weights.b * layer(3, 2.3f);
      return vec4(sum / (weights.r + weights.g + weights.b), 1);
    });
    return framebuffer.resolve();
  }

  struct Camera {
    mat4 view_projection;
    float uv_scale;
  };
  Mesh mesh_;
  MeshBuffers mesh_buffers_;
  Camera camera_;
  Owned<VkSampler> sampler_;
  std::vector<SharedTexture> textures_;
  std::optional<DescriptorSet> set_;
};

/// Translucent windows with lines of glyphs, all tinted quads from one atlas, as immediate-mode toolkits draw them.
class Panels final : public RasterWorkload {
 public:
  Panels(const Device& device, Size size)
      : RasterWorkload(device, picture_size(size), {4, 0}),
        atlas_(device, {kAtlasSize, atlas_texels(), 1}),
        sampler_(make_sampler(device)),
        set_(device, {sampled(atlas_.image, sampler_)}, VK_SHADER_STAGE_FRAGMENT_BIT) {
    Random random(1);
    for (int window = 0; window < (size == Size::full ? 24 : 8); ++window) add_window(random);
    corner_buffer_.emplace(device, corners_, VK_BUFFER_USAGE_VERTEX_BUFFER_BIT);
    index_buffer_.emplace(device, std::vector<uint16_t>(indices_.begin(), indices_.end()),
                          VK_BUFFER_USAGE_INDEX_BUFFER_BIT);
    use(device, {.vertex = shaders::kPanelVert,
                 .fragment = shaders::kPanelFrag,
                 .sets = {set_.layout()},
                 .buffers = {{sizeof(Corner),
                              {{VK_FORMAT_R32G32_SFLOAT, offsetof(Corner, position)},
                               {VK_FORMAT_R32G32_SFLOAT, offsetof(Corner, uv)},
                               {VK_FORMAT_R8G8B8A8_UNORM, offsetof(Corner, tint)}}}},
                 .blend = kAlphaBlend});
  }

 private:
  struct Corner {
    vec2 position;
    vec2 uv;
    uint32_t tint;
  };

  /// The upper half is a mottled backdrop, and the lower half has blots that stand for glyphs.
  static std::vector<uint32_t> atlas_texels() {
    std::vector<uint32_t> texels;
    for (uint32_t y = 0; y < kAtlasSize; ++y) {
      for (uint32_t x = 0; x < kAtlasSize; ++x) {
        const float noise = tiling_noise(vec2(x, y) / float(kAtlasSize), 64, 1, 1);
        const bool backdrop = y < kAtlasSize / 2;
        texels.push_back(
            pack_color(backdrop ? vec4(0.6f + 0.4f * noise) : vec4(1, 1, 1, smoothstep(0.4f, 0.7f, noise))));
      }
    }
    return texels;
  }

  void add_window(Random& random) {
    const vec2 extent = floor(screen() * vec2(random.point(0.3f, 0.7f)));
    const vec2 origin = floor((screen() - extent) * vec2(random.point(0, 1)));
    const vec3 color = random.point(0.1f, 0.8f);
    add_quad(origin, extent, {0.02f, 0.02f}, {0.96f, 0.46f}, vec4(color, 0.8f), vec4(color * 0.5f, 0.6f));

    const vec2 glyph(8, 12);
    const ivec2 cells = min(ivec2(extent / glyph) - 2, ivec2(32, 4));
    for (int y = 0; y < cells.y; ++y) {
      for (int x = 0; x < cells.x; ++x) {
        const vec2 texel = floor(vec2(random.point(0, 100))) + vec2(0, 0.5f * kAtlasSize);
        add_quad(origin + vec2(x + 1, y + 1) * glyph, glyph, texel / float(kAtlasSize), glyph / float(kAtlasSize),
                 vec4(1), vec4(1));
      }
    }
  }

  void add_quad(vec2 origin, vec2 extent, vec2 uv, vec2 uv_extent, vec4 top_tint, vec4 bottom_tint) {
    for (const uint32_t corner : {0, 1, 2, 2, 1, 3}) indices_.push_back(uint32_t(corners_.size()) + corner);
    for (const vec2 t : {vec2(0, 0), vec2(1, 0), vec2(0, 1), vec2(1, 1)}) {
      corners_.push_back({origin + extent * t, uv + uv_extent * t, pack_color(mix(top_tint, bottom_tint, t.y))});
    }
  }

  void draw(Commands& commands) const override {
    commands.bind_set(0, set_);
    commands.push(vec4(2.0f / screen(), -1, -1));
    commands.bind_vertices(*corner_buffer_);
    vkCmdBindIndexBuffer(commands, *index_buffer_, 0, VK_INDEX_TYPE_UINT16);
    vkCmdDrawIndexed(commands, uint32_t(indices_.size()), 1, 0, 0, 0);
  }

  std::vector<uint32_t> expected_pixels() const override {
    std::vector<ShadedVertex> vertices;
    vertices.reserve(corners_.size());
    for (const Corner& corner : corners_) {
      vertices.push_back({vec4(corner.position * 2.0f / screen() - 1.0f, 0, 1),
                          {vec4(corner.uv, 0, 0), unpack_color(corner.tint), vec4(0)}});
    }
    Framebuffer framebuffer = blank_reference();
    framebuffer.draw(vertices, indices_, reference::Mode::blended, [&](const Fragment& fragment) {
      const reference::Varyings varyings = fragment.varyings();
      return varyings[1] * atlas_.texture.bilinear(varyings[0]);
    });
    return framebuffer.resolve();
  }

  static constexpr uint32_t kAtlasSize = 256;
  SharedTexture atlas_;
  Owned<VkSampler> sampler_;
  DescriptorSet set_;
  std::vector<Corner> corners_;
  std::vector<uint32_t> indices_;
  std::optional<Buffer> corner_buffer_;
  std::optional<Buffer> index_buffer_;
};

class Raymarch final : public RasterWorkload {
 public:
  Raymarch(const Device& device, Size size) : RasterWorkload(device, picture_size(size), {2, 0.001}) {
    use(device, {.vertex = shaders::kFullScreenVert, .fragment = shaders::kRaymarchFrag});
  }

 private:
  void draw(Commands& commands) const override {
    commands.push(screen());
    vkCmdDraw(commands, 3, 1, 0, 0);
  }

  std::vector<uint32_t> expected_pixels() const override {
    const ivec2 size(screen());
    std::vector<uint32_t> pixels;
    for (int y = 0; y < size.y; ++y) {
      for (int x = 0; x < size.x; ++x) pixels.push_back(pack_color(raymarch(vec2(x, y) + 0.5f, screen())));
    }
    return pixels;
  }
};

constexpr WorkloadKind kWorkloads[] = {
    {"triangles", "303k lit triangles, 1280×720", make_workload<Rings<32, VK_SAMPLE_COUNT_1_BIT>>},
    {"textures", "Four trilinear textures a pixel", make_workload<Terrain>},
    {"blend", "Blended overdraw, as in a user interface", make_workload<Panels>},
    {"fragment", "Heavy full-screen fragment shader", make_workload<Raymarch>},
    {"draws", "5,000 small draws", make_workload<SmallDraws<5000>>},
    {"msaa", "4× MSAA with resolve", make_workload<Rings<12, VK_SAMPLE_COUNT_4_BIT>>},
};

constexpr WorkloadKind kStageWorkloads[] = {
    {"geometry", "303k triangles through a geometry shader", make_workload<StagedRings<VK_SHADER_STAGE_GEOMETRY_BIT>>,
     nullptr, nullptr, VK_SHADER_STAGE_GEOMETRY_BIT},
    {"tessellation", "303k triangles from 2,368 patches",
     make_workload<StagedRings<VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT>>, nullptr, nullptr,
     VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT},
    {"meshes", "303k triangles from 2,368 mesh workgroups", make_workload<StagedRings<VK_SHADER_STAGE_MESH_BIT_EXT>>,
     nullptr, nullptr, VK_SHADER_STAGE_MESH_BIT_EXT},
};

constexpr WorkloadKind kTenfold[] = {
    {"triangles-10x", "3M lit triangles, 1280×720", make_workload<Rings<101, VK_SAMPLE_COUNT_1_BIT>>},
    {"draws-10x", "50,000 small draws", make_workload<SmallDraws<50'000>>},
    {"textures-10x", "Four trilinear textures a pixel, 4048×2277", Terrain::make_tenfold},
};

}  // namespace

std::span<const WorkloadKind> tenfold_workloads() { return kTenfold; }
std::span<const WorkloadKind> raster_workloads() { return kWorkloads; }
std::span<const WorkloadKind> stage_workloads() { return kStageWorkloads; }

}  // namespace tachylite::bench
