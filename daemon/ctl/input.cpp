#include "daemon/ctl/input.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include <absl/strings/ascii.h>
#include <fcntl.h>
#include <unistd.h>

#include "daemon/ctl/descriptor.hpp"
#include "daemon/ctl/failure.hpp"
#include "daemon/ctl/output.hpp"

namespace zabd::ctl {

Descriptor open_input(std::string_view file) {
  return Descriptor(file == standard_stream
                        ? dup(STDIN_FILENO)
                        : open(std::string(file).c_str(), O_RDONLY | O_CLOEXEC));
}

std::string read_bytes(std::string_view file, std::size_t limit) {
  const Descriptor source = open_input(file);
  const auto unreadable = [&] {
    return bad_input("cannot read {}: {}", input_name(file), std::strerror(errno));
  };
  if (source.get() < 0) throw unreadable();
  if (isatty(source.get()) != 0) notify("reading from the terminal; finish with Ctrl-D");

  std::string bytes;
  std::array<char, std::size_t{64} << 10U> block{};
  while (const ssize_t size = read(source.get(), block.data(), block.size())) {
    if (size < 0) throw unreadable();
    bytes.append(block.data(), size);
    if (bytes.size() > limit) {
      throw Failure("too_large",
                    fmt::format("{} exceeds the limit of {} bytes", input_name(file), limit));
    }
  }
  return bytes;
}

std::string read_text(std::string_view file, std::size_t limit) {
  try {
    return config::decoded(read_bytes(file, limit));
  } catch (const config::TextError& error) {
    throw bad_input("cannot read {}: {}", input_name(file), error.what());
  }
}

std::string read_credential(std::string_view file, std::string_view noun) {
  constexpr std::size_t longest = 4'096;
  std::string credential(trimmed(read_text(file, longest)));
  try {
    config::require_bare(credential);
  } catch (const config::TextError& error) {
    throw bad_input("cannot read the {} in {}: {}", noun, input_name(file), error.what());
  }
  if (credential.empty() || std::ranges::any_of(credential, absl::ascii_iscntrl)) {
    throw bad_input("{} must hold the {} alone, on one line", input_name(file), noun);
  }
  return credential;
}

std::string_view input_name(std::string_view file) {
  return file == standard_stream ? "standard input" : file;
}

}  // namespace zabd::ctl
