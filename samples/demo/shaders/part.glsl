layout(push_constant) uniform Part {
  mat4 model;
  vec3 tint;
  float roughness;
  vec2 uv_scale;
  float metalness;
};
