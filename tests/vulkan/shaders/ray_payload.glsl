#include "ray_scene.glsl"

struct Payload {
  vec4 hit;
  vec4 instance;
  vec4 object_origin;
  uint any_hit_calls;
  bool missed;
};
