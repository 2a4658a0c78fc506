#version 460
#extension GL_ARB_shader_stencil_export : require
layout(binding = 0, input_attachment_index = 0) uniform subpassInput earlier;
layout(binding = 1, input_attachment_index = 1) uniform usubpassInputMS samples;
layout(location = 0, index = 0) out vec4 first;
layout(location = 0, index = 1) out vec4 second;

void main() {
  first = subpassLoad(earlier);
  second = first.wwww;
  gl_FragStencilRefARB = int(subpassLoad(samples, 1).x);
}
