uint scramble(uint x) {
  x = (x ^ (x >> 16)) * 0x45d9f3bu;
  x = (x ^ (x >> 16)) * 0x45d9f3bu;
  return x ^ (x >> 16);
}

// From -1 to 1.
float between(uint seed) { return float(int(scramble(seed))) / 2147483648.0; }
vec3 point(uint seed) { return vec3(between(3 * seed), between(3 * seed + 1), between(3 * seed + 2)); }
