// Usage: replay MODULE FOLDER
// Gives each file in the folder to a fuzz target, in a build that has no libFuzzer.

#include <dlfcn.h>

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <iterator>
#include <vector>

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  void* module = ::dlopen(argv[1], RTLD_NOW);
  void* symbol = module == nullptr ? nullptr : ::dlsym(module, "LLVMFuzzerTestOneInput");
  if (symbol == nullptr) {
    std::cerr << ::dlerror() << '\n';
    return 1;
  }
  const auto target = reinterpret_cast<int (*)(const uint8_t*, size_t)>(symbol);
  for (const auto& seed : std::filesystem::directory_iterator(argv[2])) {
    std::cerr << seed.path() << '\n';
    std::ifstream file(seed.path(), std::ios::binary);
    const std::vector<uint8_t> bytes(std::istreambuf_iterator<char>(file), {});
    target(bytes.data(), bytes.size());
  }
}
