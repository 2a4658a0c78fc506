#include <gmock/gmock.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>

#include "samples/demo/renderer.h"

namespace tachylite::demo {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// A glowing square, as a strip, moved by its node and that node's parent, in front of a camera.
constexpr const char* kModel = R"({
  "asset": {"version": "2.0"},
  "scenes": [{"nodes": [0, 2]}],
  "nodes": [{"children": [1], "translation": [0, 0, -5]}, {"mesh": 0, "scale": [2, 2, 2]}, {"camera": 0}],
  "cameras": [{"type": "perspective", "perspective": {"yfov": 1.5, "znear": 0.1}}],
  "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1, "mode": 5, "material": 0}]}],
  "materials": [{"emissiveTexture": {"index": 0}, "emissiveFactor": [1, 1, 1], "alphaMode": "OPAQUE",
                 "pbrMetallicRoughness": {"baseColorFactor": [0, 0, 0, 0.25]}}],
  "textures": [{"source": 0}],
  "images": [{"uri": "green.png"}],
  "accessors": [{"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"},
                {"bufferView": 1, "componentType": 5121, "count": 4, "type": "SCALAR"}],
  "bufferViews": [{"buffer": 0, "byteLength": 48}, {"buffer": 0, "byteOffset": 48, "byteLength": 4}],
  "buffers": [{"uri": "square.bin", "byteLength": 52}]
})";

class Gltf : public testing::Test {
 protected:
  Gltf() {
    std::filesystem::create_directories(folder_);
    const float corners[] = {-1, -1, 0, 1, -1, 0, -1, 1, 0, 1, 1, 0};
    std::ofstream(folder_ / "square.bin")
        .write(reinterpret_cast<const char*>(corners), sizeof corners)
        .write("\0\1\2\3", 4);
    support::write_png(folder_ / "green.png", 1, 1, std::vector{0xff00ff00});
  }
  ~Gltf() override { std::filesystem::remove_all(folder_); }

  Scene load_file(const std::string& contents) const {
    std::ofstream(folder_ / "model") << contents;
    return load_gltf(folder_ / "model");
  }
  /// The model with one piece of its text replaced.
  Scene load(const std::string& from = "", const std::string& to = "") const {
    std::string text = kModel;
    return load_file(text.replace(text.find(from), from.size(), to));
  }

  static glm::vec4 middle_of(const Scene& scene) {
    const support::Device device({.ray_tracing = true});
    Renderer renderer(device, scene, {9, 9});
    renderer.render();
    return support::unpack_color(renderer.pixels()[40]);
  }

  std::filesystem::path folder_ =
      std::filesystem::temp_directory_path() / ("tachylite-gltf-" + std::to_string(getpid()));
};

TEST_F(Gltf, PlacesMeshesAndTheCamera) {
  const Scene scene = load();
  ASSERT_EQ(scene.parts.size(), 1u);
  EXPECT_THAT(scene.meshes[0].indices, ElementsAre(0, 1, 2, 1, 3, 2));
  EXPECT_EQ(scene.parts[0].model * glm::vec4(scene.meshes[0].vertices[3].position, 1), glm::vec4(2, 2, -5, 1));
  EXPECT_EQ(scene.forward, glm::vec3(0, 0, -1));
}

TEST_F(Gltf, DrawsATextureUnlessItIsCutOut) {
  const glm::vec4 solid = middle_of(load());
  EXPECT_GT(solid.g, 0.9f);
  EXPECT_LT(solid.r, 0.4f);
  EXPECT_GT(middle_of(load("OPAQUE", "MASK")).r, 0.5f);
}

TEST_F(Gltf, GivesAModelWithNoCameraAFloor) { EXPECT_EQ(load("[0, 2]", "[0]").parts.size(), 2u); }

TEST_F(Gltf, ReadsTheBinaryForm) {
  std::string text = kModel;
  text.resize((text.size() + 3) / 4 * 4, ' ');
  const uint32_t header[] = {0x46546c67, 2, uint32_t(20 + text.size()), uint32_t(text.size()), 0x4e4f534a};
  EXPECT_EQ(load_file(std::string(reinterpret_cast<const char*>(header), sizeof header) + text).triangle_count(), 2u);
}

TEST_F(Gltf, SaysWhatIsWrong) {
  const char* const cases[][3] = {{"\"mesh\": 0", "\"mesh\": 7", "there is no mesh 7"},
                                  {"\"mesh\": 0", "\"children\": [0]", "its own ancestor"},
                                  {"\"count\": 4", "\"count\": 5", "too short"},
                                  {"\"count\": 4", "\"count\": 3", "an index is not below the count of 3"},
                                  {"[2, 2, 2]", "[2, null, 2]", "has 1 of its 3 numbers"},
                                  {"VEC3", "VEC2", "wrong type"},
                                  {"\"mode\": 5", "\"mode\": 1", "no triangles"},
                                  {"green.png", "absent.png", "absent.png"},
                                  {"square.bin", "absent.bin", "absent.bin"},
                                  {"\"scenes\"", "\"extensionsRequired\": [\"KHR_draco_mesh_compression\"], \"scenes\"",
                                   "needs the extension KHR_draco"},
                                  {"{", "{{", "cannot load"}};
  for (const auto& change : cases) {
    EXPECT_THAT([&] { load(change[0], change[1]); }, ThrowsMessage<std::runtime_error>(HasSubstr(change[2])));
  }
  EXPECT_THAT([&] { load_gltf(folder_ / "absent"); }, ThrowsMessage<std::runtime_error>(HasSubstr("No such file")));
}

}  // namespace
}  // namespace tachylite::demo
