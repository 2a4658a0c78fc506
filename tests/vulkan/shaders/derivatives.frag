#version 460
layout(location = 0) in vec4 value;
layout(location = 0) out vec4 color;

void main() {
  float product = gl_FragCoord.x * gl_FragCoord.y;
  color = vec4(dFdx(value.x), dFdy(value.y), dFdxFine(product), dFdyFine(product));
}
