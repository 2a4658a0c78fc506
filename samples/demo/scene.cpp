#include "samples/demo/scene.h"

namespace tachylite::demo {
namespace {

using namespace glm;
using namespace support;

constexpr float kColonnadeRadius = 6;
constexpr float kColumnHeight = 4.6f;
const vec3 kToSun = normalize(vec3(-0.9f, 0.42f, 0.36f));

vec3 around(float angle_radians, float radius, float height) {
  return {radius * std::sin(angle_radians), height, radius * std::cos(angle_radians)};
}

/// Turns an outline of (radius, height) points about the y axis. It runs upwards on the outer side.
Mesh lathe(uint32_t segments, const std::vector<vec2>& outline) {
  Mesh mesh;
  float travelled = 0;
  for (size_t i = 1; i < outline.size(); ++i) {
    Mesh band = surface(segments, 1, [&](float u, float v) {
      const vec2 point = mix(outline[i - 1], outline[i], v);
      return around(kTau * u, point.x, point.y);
    });
    const float width = distance(outline[i - 1], outline[i]);
    for (Vertex& vertex : band.vertices) vertex.uv.y = travelled + width * vertex.uv.y;
    travelled += width;
    append(mesh, band);
  }
  return mesh;
}

Mesh column() {
  Mesh mesh = surface(96, 6, [](float u, float v) {
    const float flute = 0.5f + 0.5f * std::cos(16 * kTau * u);
    return around(kTau * u, (0.31f - 0.06f * v * v) * (1 + 0.07f * flute * flute), kColumnHeight * v);
  });
  for (Vertex& vertex : mesh.vertices) vertex.uv.y *= kColumnHeight;
  append(mesh, lathe(32, {{0.52f, 0},
                          {0.52f, 0.14f},
                          {0.44f, 0.15f},
                          {0.47f, 0.21f},
                          {0.44f, 0.28f},
                          {0.38f, 0.3f},
                          {0.39f, 0.36f},
                          {0.3f, 0.42f}}));
  const float top = kColumnHeight;
  append(mesh, lathe(32, {{0.24f, top - 0.44f},
                          {0.31f, top - 0.4f},
                          {0.28f, top - 0.34f},
                          {0.42f, top - 0.15f},
                          {0.47f, top - 0.14f},
                          {0.47f, top}}));
  return mesh;
}

Mesh entablature() {
  std::vector<vec2> outline{{-0.4f, 0},      {0.4f, 0},       {0.4f, 0.45f},  {0.58f, 0.6f},
                            {0.58f, 0.72f},  {-0.58f, 0.72f}, {-0.58f, 0.6f}, {-0.44f, 0.5f},
                            {-0.44f, 0.24f}, {-0.4f, 0.22f},  {-0.4f, 0}};
  for (vec2& point : outline) point += vec2(kColonnadeRadius, kColumnHeight);
  return lathe(128, outline);
}

Mesh sphere() {
  return surface(
      64, 32, [](float u, float v) { return around(kTau * u, std::sin(0.5f * kTau * v), -std::cos(0.5f * kTau * v)); });
}

/// A tube along a (2, 3) torus knot that faces the z axis.
Mesh trefoil() {
  const auto centre = [](float t) {
    const float radius = 1 + 0.48f * std::cos(3 * kTau * t);
    return vec3(radius * std::sin(2 * kTau * t), radius * std::cos(2 * kTau * t), 0.55f * std::sin(3 * kTau * t));
  };
  return surface(320, 32, [&](float u, float v) {
    const vec3 tangent = centre(u + 2e-3f) - centre(u - 2e-3f);
    const vec3 side = normalize(cross(tangent, vec3(0, 0, 1)));
    const vec3 front = normalize(cross(side, tangent));
    return centre(u) + 0.3f * (side * std::cos(kTau * v) + front * std::sin(kTau * v));
  });
}

template <class Color>
Texture paint(uint32_t size, Color color) {
  Texture texture;
  for (uint32_t y = 0; y < size; ++y) {
    for (uint32_t x = 0; x < size; ++x) texture.push_back(pack_color(color((vec2(x, y) + 0.5f) / float(size))));
  }
  return texture;
}

/// 1 on a vein of the stone, and 0 far from one.
float veins(vec2 uv, uint32_t seed) {
  const float wave = std::sin(kTau * (uv.x + 2 * uv.y + 3 * tiling_noise(uv, 4, 6, seed)));
  return std::pow(1 - std::abs(wave), 4.0f);
}

vec4 sandstone(vec2 uv) {
  const float layers = tiling_noise(uv * vec2(1, 4), 3, 5, 1);
  const float grain = tiling_noise(uv, 64, 2, 2);
  return {mix(vec3(0.72f, 0.64f, 0.54f), vec3(0.97f, 0.93f, 0.85f), layers) * (0.9f + 0.14f * grain), 1};
}

vec4 marble(vec2 uv) { return {mix(vec3(0.97f), vec3(0.6f, 0.6f, 0.63f), veins(uv, 3)), 1}; }

vec4 tiles(vec2 uv) {
  const ivec2 cell(uv * 4.0f);
  const vec2 to_edge = 0.5f - abs(fract(uv * 4.0f) - 0.5f);
  const float stone = smoothstep(0.004f, 0.014f, min(to_edge.x, to_edge.y));
  const float vein = veins(uv, uint32_t(4 + cell.x + 4 * cell.y));
  const vec3 light = mix(vec3(0.9f, 0.87f, 0.82f), vec3(0.62f, 0.6f, 0.58f), vein);
  const vec3 dark = mix(vec3(0.1f, 0.15f, 0.16f), vec3(0.3f, 0.38f, 0.37f), vein * vein);
  return {mix(vec3(0.3f, 0.26f, 0.2f), (cell.x + cell.y) % 2 ? light : dark, stone), 1};
}

/// Clouds in red, their light in alpha, and ripples in green and blue.
vec4 weather(vec2 uv) {
  const float density = tiling_noise(uv, 6, 6, 21);
  const float sunward = tiling_noise(fract(uv + 0.012f * vec2(kToSun.x, kToSun.z)), 6, 6, 21);
  return {to_srgb(density), to_srgb(tiling_noise(uv, 12, 3, 22)), to_srgb(tiling_noise(uv, 12, 3, 23)),
          smoothstep(-0.05f, 0.08f, density - sunward)};
}

void add_sculptures(Scene& scene) {
  const Mesh pedestal = lathe(64, {{1.5f, 0},
                                   {1.5f, 0.16f},
                                   {1.47f, 0.19f},
                                   {1.2f, 0.19f},
                                   {1.2f, 0.36f},
                                   {1.17f, 0.39f},
                                   {0.9f, 0.39f},
                                   {0.9f, 0.56f},
                                   {0.87f, 0.59f},
                                   {0, 0.59f}});
  const int veined = scene.add(paint(scene.texture_size, marble));
  scene.parts.push_back({scene.add(pedestal),
                         mat4(1),
                         {.color = vec4(0.85f), .roughness = 0.15f, .uv_scale = {3, 0.4f}, .color_layer = veined}});
  scene.parts.push_back({scene.add(trefoil()),
                         placement({0, 2.15f, 0}, 1.02f, -0.25f),
                         {.color = {1, 0.7f, 0.28f, 1}, .roughness = 0.14f, .metalness = 1}});

  const size_t ball = scene.add(sphere());
  const auto add_ball = [&](vec2 place, float radius, const Material& material) {
    scene.parts.push_back({ball, placement({place.x, radius, place.y}, radius, 1, {1, 0, 0.3f}), material});
  };
  const auto stone = [&](vec3 tint) {
    return Material{.color = {tint, 1}, .roughness = 0.1f, .uv_scale = {2, 1}, .color_layer = veined};
  };
  add_ball({3.0f, 1.2f}, 0.75f,
           {.color = {0.13f, 0.13f, 0.16f, 1}, .roughness = 0, .metalness = 1});  // Volcanic glass.
  add_ball({-2.7f, 1.5f}, 0.65f, stone({0.75f, 0.06f, 0.04f}));
  add_ball({-0.7f, 3.3f}, 0.45f, {.color = {0.85f, 0.98f, 0.94f, 1}, .roughness = 0, .transmission = 1});
  add_ball({1.9f, 3.4f}, 0.3f, {.color = {0.95f, 0.55f, 0.38f, 1}, .roughness = 0.2f, .metalness = 1});
  add_ball({-3.4f, -2.0f}, 0.5f, stone({0.06f, 0.16f, 0.75f}));
}

void add_temple(Scene& scene) {
  constexpr int kColumns = 14;
  Material stone{
      .roughness = 0.9f, .uv_scale = {1, 0.4f}, .color_layer = scene.add(paint(scene.texture_size, sandstone))};
  const size_t shaft = scene.add(column());
  for (int i = 0; i < kColumns; ++i) {
    const float angle = kTau * (float(i) + 0.5f) / kColumns;
    if (std::cos(angle) > 0.3f) continue;  // These would stand in the way.
    scene.parts.push_back({shaft, placement(around(angle, kColonnadeRadius, 0), 1, angle), stone});
  }
  stone.uv_scale = {16, 0.5f};
  scene.parts.push_back({scene.add(entablature()), mat4(1), stone});
  const Mesh rim = lathe(128, {{7.2f, -0.1f}, {7.2f, 0.1f}, {7.16f, 0.13f}, {6.84f, 0.13f}, {6.8f, 0.1f}, {6.8f, 0}});
  scene.parts.push_back({scene.add(rim), mat4(1), stone});

  const int tiled = scene.add(paint(scene.texture_size, tiles));
  scene.parts.push_back({scene.add(disc(7)),
                         placement({}, 1, kTau / 8),
                         {.roughness = 0.06f, .uv_scale = vec2(0.25f), .metalness = 0.1f, .color_layer = tiled}});
  const Material water{.color = {0.1f, 0.16f, 0.19f, 1},
                       .roughness = 0,
                       .uv_scale = {0.06f, 0.16f},
                       .metalness = 1,
                       .ripple_layer = scene.cloud_layer};
  scene.parts.push_back({scene.add(disc(900)), placement({0, -0.05f, 0}), water});
}

}  // namespace

size_t Scene::add(Mesh mesh) {
  meshes.push_back(std::move(mesh));
  return meshes.size() - 1;
}

int Scene::add(Texture texture) {
  textures.push_back(std::move(texture));
  return int(textures.size()) - 1;
}

size_t Scene::triangle_count() const {
  size_t count = 0;
  for (const Part& part : parts) count += meshes[part.mesh].indices.size() / 3;
  return count;
}

float to_srgb(float linear) {
  return linear <= 0.0031308f ? 12.92f * linear : 1.055f * std::pow(linear, 1 / 2.4f) - 0.055f;
}

// Rings keep the triangles near the middle small, and so the points that rays hit there exact.
Mesh disc(float radius) {
  Mesh mesh = lathe(32, {{radius, 0}, {radius / 2, 0}, {radius / 12, 0}, {radius / 72, 0}, {0, 0}});
  for (Vertex& vertex : mesh.vertices) vertex = {vertex.position, {0, 1, 0}, {vertex.position.x, vertex.position.z}};
  return mesh;
}

Scene make_empty_scene(uint32_t texture_size) {
  Scene scene{.texture_size = texture_size, .to_sun = kToSun};
  scene.cloud_layer = scene.add(paint(texture_size, weather));
  return scene;
}

Scene make_scene() {
  Scene scene = make_empty_scene(512);
  scene.eye = {1.3f, 2.0f, 8.6f};
  scene.forward = vec3(0, 1.9f, 0) - scene.eye;
  add_sculptures(scene);
  add_temple(scene);
  return scene;
}

}  // namespace tachylite::demo
