// Regions in a program of your own. With more threads than CPUs, the wall time of "sort" grows and its CPU
// time does not:
//
//   g++ -O2 -I framework/sdk examples/regions.cpp -o regions
//   rib profile -o regions.db -- ./regions 8
//   rib summary regions.db

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <random>
#include <rib/region.hpp>
#include <thread>
#include <vector>

std::mutex medians_mutex;
std::vector<unsigned long> medians;

void work(unsigned seed) {
  std::minstd_rand random(seed);
  std::vector<unsigned long> values(50000);
  for (int round = 0; round < 10; ++round) {
    {
      RIB_REGION("fill");
      std::generate(values.begin(), values.end(), std::ref(random));
    }
    {
      RIB_REGION("sort");
      std::sort(values.begin(), values.end());
    }
    const std::lock_guard<std::mutex> guard(medians_mutex);
    medians.push_back(values[values.size() / 2]);
  }
}

int main(int argc, char** argv) {
  std::vector<std::thread> threads(argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 2);
  for (unsigned i = 0; i < threads.size(); ++i) threads[i] = std::thread(work, i + 1);
  for (std::thread& thread : threads) thread.join();
  std::printf("%zu medians\n", medians.size());
}
