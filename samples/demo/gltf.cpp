// Turns a glTF 2 model into a scene. tinygltf parses it; this checks that what it names is there.
#include <stb_image_resize.h>
#include <tiny_gltf.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <glm/gtc/quaternion.hpp>
#include <glm/gtc/type_ptr.hpp>
#include <map>
#include <numeric>
#include <optional>
#include <stdexcept>

#include "samples/demo/scene.h"

namespace tachylite::demo {
namespace {

using namespace glm;
using support::Mesh;

/// Every device has this many layers.
constexpr size_t kMaxTextures = 256;
/// More than any file can hold, since tinygltf reads at most 4 GiB.
constexpr size_t kMaxElements = size_t{1} << 28;

[[noreturn]] void refuse(const std::string& why) { throw std::runtime_error(why); }

template <class T>
const T& item(const std::vector<T>& items, int index, const char* kind) {
  if (index < 0 || size_t(index) >= items.size())
    refuse("there is no " + std::string(kind) + " " + std::to_string(index));
  return items[size_t(index)];
}

/// tinygltf cuts a list short at the first item that is no number, and says nothing.
bool is_given(const std::vector<double>& numbers, size_t count) {
  if (!numbers.empty() && numbers.size() != count) {
    refuse("a transform or a colour has " + std::to_string(numbers.size()) + " of its " + std::to_string(count) +
           " numbers");
  }
  return !numbers.empty();
}

template <class Vector>
Vector vector_or(const std::vector<double>& numbers, Vector fallback) {
  if (!is_given(numbers, size_t(fallback.length()))) return fallback;
  for (int i = 0; i < fallback.length(); ++i) fallback[i] = float(numbers[i]);
  return fallback;
}

float extension_number(const tinygltf::Material& material, const char* extension, const char* name, float fallback) {
  const auto found = material.extensions.find(extension);
  if (found == material.extensions.end() || !found->second.Has(name)) return fallback;
  return float(found->second.Get(name).GetNumberAsDouble());
}

template <class T>
double read_as(const unsigned char* bytes, bool normalized) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return normalized ? std::max(double(value) / std::numeric_limits<T>::max(), -1.0) : double(value);
}

double read_number(const unsigned char* bytes, int type, bool normalized) {
  switch (type) {
    case TINYGLTF_COMPONENT_TYPE_BYTE: return read_as<int8_t>(bytes, normalized);
    case TINYGLTF_COMPONENT_TYPE_UNSIGNED_BYTE: return read_as<uint8_t>(bytes, normalized);
    case TINYGLTF_COMPONENT_TYPE_SHORT: return read_as<int16_t>(bytes, normalized);
    case TINYGLTF_COMPONENT_TYPE_UNSIGNED_SHORT: return read_as<uint16_t>(bytes, normalized);
    case TINYGLTF_COMPONENT_TYPE_UNSIGNED_INT: return read_as<uint32_t>(bytes, normalized);
    case TINYGLTF_COMPONENT_TYPE_FLOAT: return read_as<float>(bytes, false);
    default: refuse("an accessor has the unknown component type " + std::to_string(type));
  }
}

class Loader {
 public:
  explicit Loader(const tinygltf::Model& model)
      : model_(model), scene_(make_empty_scene(texture_size(model))), placed_(model.nodes.size()) {}

  Scene load() {
    for (const std::string& name : model_.extensionsRequired) {
      const bool only_looks =
          name.starts_with("KHR_materials_") || name == "KHR_lights_punctual" || name == "KHR_texture_transform";
      if (!only_looks && name != "KHR_mesh_quantization") refuse("it needs the extension " + name);
    }
    if (model_.scenes.empty()) refuse("it has no scene");
    std::vector<std::pair<int, mat4>> waiting;
    const auto wait_for = [&](const std::vector<int>& nodes, const mat4& parent) {
      for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) waiting.emplace_back(*node, parent);
    };
    wait_for(item(model_.scenes, std::max(model_.defaultScene, 0), "scene").nodes, mat4(1));
    while (!waiting.empty()) {
      const auto [index, parent] = waiting.back();
      waiting.pop_back();
      const tinygltf::Node& node = item(model_.nodes, index, "node");
      if (placed_[size_t(index)]) refuse("node " + std::to_string(index) + " has two parents, or is its own ancestor");
      placed_[size_t(index)] = true;
      const mat4 model = parent * transform_of(node);
      add_node(node, model);
      wait_for(node.children, model);
    }
    if (scene_.parts.empty()) refuse("its scene has no triangles");
    if (!has_camera_) stage();
    return std::move(scene_);
  }

 private:
  static uint32_t texture_size(const tinygltf::Model& model) {
    int largest = 512;
    for (const tinygltf::Image& image : model.images) largest = std::max({largest, image.width, image.height});
    return std::min(largest, model.images.size() > 64 ? 512 : 1024);
  }

  static mat4 transform_of(const tinygltf::Node& node) {
    if (is_given(node.matrix, 16)) return make_mat4(node.matrix.data());
    const vec4 turn = vector_or(node.rotation, vec4(0, 0, 0, 1));
    return support::placement(vector_or(node.translation, vec3(0))) * mat4_cast(quat(turn.w, vec3(turn))) *
           scale(mat4(1), vector_or(node.scale, vec3(1)));
  }

  std::vector<double> numbers_in(int view_index, size_t offset_bytes, size_t count, size_t width, int type,
                                 bool normalized) const {
    const tinygltf::BufferView& view = item(model_.bufferViews, view_index, "buffer view");
    const std::vector<unsigned char>& data = item(model_.buffers, view.buffer, "buffer").data;
    const auto number_bytes = size_t(std::max(tinygltf::GetComponentSizeInBytes(uint32_t(type)), 1));
    const size_t stride_bytes = view.byteStride != 0 ? view.byteStride : width * number_bytes;
    if (count > kMaxElements || view.byteOffset > data.size() || view.byteLength > data.size() - view.byteOffset ||
        offset_bytes > view.byteLength ||
        (count != 0 && (count - 1) * stride_bytes + width * number_bytes > view.byteLength - offset_bytes)) {
      refuse("buffer view " + std::to_string(view_index) + " is too short for what it should hold");
    }
    std::vector<double> numbers(count * width);
    for (size_t i = 0; i < numbers.size(); ++i) {
      const size_t place = view.byteOffset + offset_bytes + i / width * stride_bytes + i % width * number_bytes;
      numbers[i] = read_number(&data[place], type, normalized);
    }
    return numbers;
  }

  std::vector<double> read(int index, size_t width) const {
    const tinygltf::Accessor& accessor = item(model_.accessors, index, "accessor");
    if (tinygltf::GetNumComponentsInType(uint32_t(accessor.type)) != int(width) || accessor.count > kMaxElements) {
      refuse("accessor " + std::to_string(index) + " has the wrong type or count for its use");
    }
    std::vector<double> numbers = accessor.bufferView < 0
                                      ? std::vector<double>(accessor.count * width)
                                      : numbers_in(accessor.bufferView, accessor.byteOffset, accessor.count, width,
                                                   accessor.componentType, accessor.normalized);
    const auto& sparse = accessor.sparse;
    if (!sparse.isSparse) return numbers;
    const auto count = size_t(sparse.count);
    const std::vector<double> places = numbers_in(sparse.indices.bufferView, size_t(sparse.indices.byteOffset), count,
                                                  1, sparse.indices.componentType, false);
    const std::vector<double> values = numbers_in(sparse.values.bufferView, size_t(sparse.values.byteOffset), count,
                                                  width, accessor.componentType, accessor.normalized);
    for (size_t i = 0; i < count; ++i) {
      std::copy_n(&values[i * width], width, &numbers[checked_index(places[i], accessor.count) * width]);
    }
    return numbers;
  }

  static uint32_t checked_index(double index, size_t count) {
    if (!(index >= 0 && index < double(count))) refuse("an index is not below the count of " + std::to_string(count));
    return uint32_t(index);
  }

  /// Empty for points and lines.
  Mesh mesh_of(const tinygltf::Primitive& primitive) const {
    const auto attribute = [&](const char* name, size_t width) {
      const auto found = primitive.attributes.find(name);
      return found == primitive.attributes.end() ? std::vector<double>() : read(found->second, width);
    };
    const std::vector<double> positions = attribute("POSITION", 3);
    if (primitive.mode < TINYGLTF_MODE_TRIANGLES || positions.empty()) return {};
    Mesh mesh{std::vector<support::Vertex>(positions.size() / 3), {}};
    std::vector<double> normals = attribute("NORMAL", 3);
    std::vector<double> uvs = attribute("TEXCOORD_0", 2);
    normals.resize(positions.size());
    uvs.resize(2 * mesh.vertices.size());
    for (size_t i = 0; i < mesh.vertices.size(); ++i) {
      mesh.vertices[i] = {make_vec3(&positions[3 * i]), make_vec3(&normals[3 * i]), make_vec2(&uvs[2 * i])};
    }

    std::vector<double> order(mesh.vertices.size());
    std::iota(order.begin(), order.end(), 0);
    if (primitive.indices >= 0) order = read(primitive.indices, 1);
    for (size_t last = 2; last < order.size(); last += primitive.mode == TINYGLTF_MODE_TRIANGLES ? 3 : 1) {
      std::array<size_t, 3> corners = {primitive.mode == TINYGLTF_MODE_TRIANGLE_FAN ? 0 : last - 2, last - 1, last};
      if (primitive.mode == TINYGLTF_MODE_TRIANGLE_STRIP && last % 2 == 1) std::swap(corners[1], corners[2]);
      for (const size_t corner : corners) mesh.indices.push_back(checked_index(order[corner], mesh.vertices.size()));
    }
    return mesh;
  }

  int layer_of(int texture, bool is_color) {
    if (texture < 0) return -1;
    const int source = item(model_.textures, texture, "texture").source;
    if (source < 0) return -1;
    const auto [known, is_new] = layers_.try_emplace({source, is_color}, int(scene_.textures.size()));
    if (!is_new) return known->second;
    if (scene_.textures.size() == kMaxTextures)
      refuse("it has more than " + std::to_string(kMaxTextures - 1) + " textures");
    const tinygltf::Image& image = item(model_.images, source, "image");
    if (image.image.empty() || image.component != 4) refuse("cannot read the image '" + image.uri + "'");

    std::array<unsigned char, 256> encoded{};
    for (size_t i = 0; i < encoded.size(); ++i) encoded[i] = is_color ? i : std::lround(255 * to_srgb(float(i) / 255));
    const auto bytes = size_t(image.bits / 8);
    std::vector<unsigned char> texels(image.image.size() / bytes);
    for (size_t i = 0; i < texels.size(); ++i) texels[i] = encoded[image.image[(i + 1) * bytes - 1]];
    const int size = int(scene_.texture_size);
    Texture layer(size_t{scene_.texture_size} * scene_.texture_size);
    stbir_resize_uint8_srgb_edgemode(texels.data(), image.width, image.height, 0,
                                     reinterpret_cast<unsigned char*>(layer.data()), size, size, 0, 4, 3,
                                     STBIR_FLAG_ALPHA_PREMULTIPLIED, STBIR_EDGE_WRAP);
    return scene_.add(std::move(layer));
  }

  Material material_of(int index) {
    if (index < 0) return {.color = vec4(0.7f), .roughness = 0.6f};
    const tinygltf::Material& material = item(model_.materials, index, "material");
    const tinygltf::PbrMetallicRoughness& pbr = material.pbrMetallicRoughness;
    const float strength = extension_number(material, "KHR_materials_emissive_strength", "emissiveStrength", 1);
    return {.color = vector_or(pbr.baseColorFactor, vec4(1)),
            .emission = strength * vector_or(material.emissiveFactor, vec3(0)),
            .roughness = float(pbr.roughnessFactor),
            .metalness = float(pbr.metallicFactor),
            .transmission = extension_number(material, "KHR_materials_transmission", "transmissionFactor", 0),
            .color_layer = layer_of(pbr.baseColorTexture.index, true),
            .finish_layer = layer_of(pbr.metallicRoughnessTexture.index, false),
            .emission_layer = layer_of(material.emissiveTexture.index, true),
            .alpha_cutoff = material.alphaMode == "MASK"    ? float(material.alphaCutoff)
                            : material.alphaMode == "BLEND" ? -1.0f
                                                            : 0};
  }

  void add_node(const tinygltf::Node& node, const mat4& model) {
    if (node.camera >= 0 && !has_camera_ && item(model_.cameras, node.camera, "camera").type == "perspective") {
      has_camera_ = true;
      scene_.eye = model[3];
      scene_.forward = -model[2];
      scene_.up = model[1];
      scene_.fov_y_radians = float(model_.cameras[size_t(node.camera)].perspective.yfov);
    }
    if (node.mesh < 0) return;
    for (const tinygltf::Primitive& primitive : item(model_.meshes, node.mesh, "mesh").primitives) {
      const auto [known, is_new] = meshes_.try_emplace(&primitive);
      if (is_new) {
        Mesh mesh = mesh_of(primitive);
        if (!mesh.indices.empty()) known->second = scene_.add(std::move(mesh));
      }
      if (known->second) scene_.parts.push_back({*known->second, model, material_of(primitive.material)});
    }
  }

  /// Stands the model on a floor, and looks at it from the front.
  void stage() {
    vec3 lower(INFINITY);
    vec3 upper(-INFINITY);
    for (const Part& part : scene_.parts) {
      for (const support::Vertex& vertex : scene_.meshes[part.mesh].vertices) {
        const vec3 point = part.model * vec4(vertex.position, 1);
        if (!std::isfinite(point.x + point.y + point.z)) continue;
        lower = min(lower, point);
        upper = max(upper, point);
      }
    }
    const vec3 centre = (lower + upper) / 2.0f;
    const float radius = distance(lower, upper) / 2;
    if (!(radius > 0 && radius < INFINITY)) refuse("its scene has no extent");
    scene_.forward = normalize(vec3(0.35f, -0.25f, -1));
    scene_.eye = centre - 2.5f * radius * scene_.forward;
    scene_.parts.push_back({scene_.add(disc(200)),
                            support::placement({centre.x, lower.y - 1e-3f * radius, centre.z}, radius),
                            {.color = vec4(0.35f), .roughness = 0.4f}});
  }

  const tinygltf::Model& model_;
  Scene scene_;
  std::vector<bool> placed_;
  std::map<std::pair<int, bool>, int> layers_;
  std::map<const tinygltf::Primitive*, std::optional<size_t>> meshes_;
  bool has_camera_ = false;
};

}  // namespace

Scene load_gltf(const std::string& path) try {
  std::string magic(4, ' ');
  errno = 0;
  if (!std::ifstream(path, std::ios::binary).read(magic.data(), 4))
    refuse(errno != 0 ? std::strerror(errno) : "it is too short");
  tinygltf::TinyGLTF parser;
  tinygltf::Model model;
  std::string error;
  std::string warning;
  if (!(magic == "glTF" ? parser.LoadBinaryFromFile(&model, &error, &warning, path)
                        : parser.LoadASCIIFromFile(&model, &error, &warning, path))) {
    refuse(error.empty() ? "it is not glTF 2" : error.substr(0, error.find('\n')));
  }
  return Loader(model).load();
} catch (const std::exception& error) {
  throw std::runtime_error("cannot load " + path + ": " + error.what());
}

}  // namespace tachylite::demo
