#version 460
// A square of two pixels for each point, and a second one four pixels to its right.
layout(points, invocations = 2) in;
layout(triangle_strip, max_vertices = 5) out;
layout(location = 0) in vec4 colors[];
layout(location = 0) out vec4 value;

void main() {
  for (int corner = 0; corner < 4; ++corner) {
    const vec2 pixels = vec2(corner % 2 * 2 + gl_InvocationID * 4, corner / 2 * 2);
    gl_Position = gl_in[0].gl_Position + vec4(pixels / 4, 0, 0);
    value = gl_InvocationID == 0 ? colors[0] : vec4(0, 0, gl_PrimitiveIDIn, 1);
    EmitVertex();
  }
  EndPrimitive();
  // Too short a strip to draw.
  gl_Position = vec4(1);
  EmitVertex();
}
