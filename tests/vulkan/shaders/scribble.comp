#version 460
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 64) in;
layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint words[]; };
layout(push_constant) uniform Arguments { Words start; };

void main() { start.words[gl_GlobalInvocationID.x] = 0x41414141; }
