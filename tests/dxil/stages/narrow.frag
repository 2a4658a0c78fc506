#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(early_fragment_tests) in;
layout(location = 0) in vec4 colour;
layout(location = 0) out f16vec4 first;
layout(location = 2) out i16vec4 third;

void main() {
  f16vec4 narrow = f16vec4(floor(colour * 16));
  first = narrow * narrow.yzwx - 3.0hf;
  third = i16vec4(narrow) - 9s;
}
