#include "tests/support/scratch.hpp"

#include <cstdlib>
#include <fstream>
#include <iterator>

#include "common/check.hpp"

namespace zabd::testing {

Scratch::Scratch() {
  std::string name = std::filesystem::temp_directory_path() / "zabd-test-XXXXXX";
  check(mkdtemp(name.data()) != nullptr, "a temporary directory can be made");
  path_ = name;
}

std::string read_file(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  check(stream.is_open(), "the file can be read");
  return {std::istreambuf_iterator<char>(stream), {}};
}

void write_file(const std::filesystem::path& file, std::string_view bytes) {
  std::filesystem::create_directories(file.parent_path());
  std::ofstream stream(file, std::ios::binary);
  check((stream << bytes).flush().good(), "the file can be written");
}

}  // namespace zabd::testing
