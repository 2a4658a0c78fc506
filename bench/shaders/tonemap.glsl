// From scene light to a display's values. This is GLSL, and with GLM also C++.
vec4 tonemapped(vec3 light, vec2 uv) {
  vec2 off_centre = uv - 0.5f;
  vec3 x = light * exp(-dot(off_centre, off_centre));
  vec3 film = clamp(x * (2.51f * x + 0.03f) / (x * (2.43f * x + 0.59f) + 0.14f), 0.0f, 1.0f);
  return vec4(pow(film, vec3(1.0f / 2.2f)), 1.0f);
}
