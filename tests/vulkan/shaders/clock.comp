#version 460
#extension GL_EXT_shader_realtime_clock : require
#extension GL_ARB_shader_clock : require
layout(binding = 0) buffer Times { uvec2 times[2]; };

void main() {
  times[0] = clockRealtime2x32EXT();
  times[1] = clock2x32ARB();
}
