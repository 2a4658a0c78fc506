#version 450
// A block of the ChaCha20 stream cipher.
layout(local_size_x = 64) in;

layout(binding = 0) buffer Text { uvec4 text[]; };
layout(push_constant) uniform Parameters { uvec4 key[2]; uvec3 nonce; };

uvec4 turn(uvec4 x, uint by) { return x << by | x >> 32 - by; }

void quarter(inout uvec4 a, inout uvec4 b, inout uvec4 c, inout uvec4 d) {
  d = turn(d ^ (a += b), 16);
  b = turn(b ^ (c += d), 12);
  d = turn(d ^ (a += b), 8);
  b = turn(b ^ (c += d), 7);
}

void main() {
  uint i = gl_GlobalInvocationID.x;
  const uvec4 kStart = uvec4(0x61707865, 0x3320646e, 0x79622d32, 0x6b206574);
  uvec4 a = kStart, b = key[0], c = key[1], d = uvec4(i, nonce);
  for (uint round = 0; round < 10; ++round) {
    quarter(a, b, c, d);
    quarter(a, b.yzwx, c.zwxy, d.wxyz);
  }
  text[4 * i] ^= a + kStart;
  text[4 * i + 1] ^= b + key[0];
  text[4 * i + 2] ^= c + key[1];
  text[4 * i + 3] ^= d + uvec4(i, nonce);
}
