// Control flow that differs in every lane. This file is valid C++ too, which is how the test knows the answers.

uint collatz_steps(uint n) {
  for (uint steps = 0; steps < 60; ++steps) {
    if (n <= 1) return steps;
    n = n % 2 == 0 ? n / 2 : 3 * n + 1;
  }
  return 1000;
}

uint tangle(uint id) {
  uint table[5];
  for (uint i = 0; i < 5; ++i) table[i] = id + i;
  uint last = 0;
  for (uint i = 0; i < id % 13; ++i) {
    if ((id + i) % 3 == 0) continue;
    last = i;
    switch ((id ^ i) % 5) {
      case 0: table[i % 5] += collatz_steps(id + i); break;
      case 1:
      case 2:
        do {
          table[0] = table[0] * 5 + 1;
        } while (table[0] % 4 != 0);
        break;
      case 3: continue;
      default:
        if (table[1] % 9 == 0) return table[1];
    }
    if (table[(id + i) % 5] % 17 == 0) break;
    table[1] ^= table[i % 5] << 1;
  }
  return table[id % 5] + table[0] * 3 + last * 100000;
}
