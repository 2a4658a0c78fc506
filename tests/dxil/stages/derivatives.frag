#version 460
#extension GL_EXT_demote_to_helper_invocation : require
layout(location = 1) in vec2 uv;
layout(location = 0) out vec4 first;
layout(location = 1) out vec4 second;

void main() {
  vec2 curved = uv * uv.yx + uv.xx * uv.xx;
  first = vec4(dFdxFine(curved), dFdyFine(curved));
  if (fract(uv.x * 3) < 0.2) demote;
  second = vec4(dFdxCoarse(uv.x), dFdyCoarse(uv.y), fwidth(uv.x), dFdxFine(float(helperInvocationEXT())));
  if (fract(uv.y * 3) < 0.2) discard;
}
