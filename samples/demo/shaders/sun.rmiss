#version 460
#extension GL_EXT_ray_tracing : require

layout(location = 1) rayPayloadInEXT float sunlit;

void main() { sunlit = 1.0; }
