#version 450
#extension GL_EXT_demote_to_helper_invocation : require
#extension GL_EXT_buffer_reference : require
layout(buffer_reference) buffer Node;
layout(buffer_reference, std430) buffer Node { Node next; vec4 tint; };
layout(push_constant) uniform Push { Node first; int layer; };
layout(binding = 2) uniform sampler2DArray layers[4];
layout(binding = 3, r32ui) uniform uimage2D counts;
layout(location = 0) sample in vec2 position;
layout(location = 1) in Extra { flat ivec2 texel; noperspective float fade[2]; };
layout(location = 0) out vec4 color;

void main() {
  if (fade[layer] < 0) demote;
  color = texture(layers[layer], vec3(position, layer)) * first.next.tint;
  color += textureGatherOffset(layers[1], vec3(interpolateAtOffset(position, vec2(0.25)), 0), ivec2(1, -1), 2);
  color += texelFetch(layers[0], ivec3(texel, 0), 1) + fwidth(position).xyxy;
  color.xy *= pow(vec2(textureSize(layers[2], 0)), position) + atan(position, gl_FragCoord.xy);
  if (imageAtomicAdd(counts, texel, 1u) > 3 && !helperInvocationEXT()) discard;
}
