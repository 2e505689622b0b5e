// Streams beats from stdin through the core, and prints the cycles, the CPU seconds and each out_y.
#include <cstdio>
#include <ctime>
#include <vector>

#include "Vcore.h"

struct Beat {
  uint64_t x, teach, target;
};

int main(int, char** arguments) {
  std::vector<Beat> beats;
  for (Beat beat; fread(&beat, sizeof beat, 1, stdin);) beats.push_back(beat);
  std::vector<unsigned> answers;
  size_t wanted = atol(arguments[1]), sent = 0, cycles = 0;
  Vcore core;
  core.out_ready = 1;
  clock_t start = clock();
  for (; answers.size() < wanted; cycles++) {
    if ((core.in_valid = sent < beats.size())) {
      core.in_x = beats[sent].x;
      core.in_teach = beats[sent].teach;
      core.in_target = beats[sent].target;
    }
    core.clk = 0;
    core.eval();
    sent += core.in_valid && core.in_ready;
    if (core.out_valid) answers.push_back(core.out_y);
    core.clk = 1;
    core.eval();
  }
  printf("%zu %f\n", cycles, double(clock() - start) / CLOCKS_PER_SEC);
  for (unsigned answer : answers) printf("%u\n", answer);
}
