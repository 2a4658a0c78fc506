layout(set = 0, binding = 0) uniform Frame {
  mat4 view_projection;
  mat4 inverse_view_projection;
  mat4 sun_projection;
  vec4 balls[5];  // Centre and radius.
  vec3 eye;
  vec3 to_sun;
  vec2 size;
};
