# embed_files(TARGET FUNCTION FILE...) adds to TARGET the definition of
#
#   std::optional<std::string_view> FUNCTION(std::string_view name);
#
# which returns the bytes of the FILE with that name, as given here: relative to the current source
# directory. FUNCTION is qualified by its namespace, and a header of the caller's declares it.
function(embed_files target function)
  string(REGEX MATCH "^(.+)::([^:]+)$" qualified ${function})
  set(source "#include <optional>\n#include <string_view>\n\n// NOLINTBEGIN\n")
  string(APPEND source "namespace ${CMAKE_MATCH_1} {\n")
  string(APPEND source "std::optional<std::string_view> ${CMAKE_MATCH_2}(std::string_view name) {\n"
         "  using namespace std::string_view_literals;\n")
  foreach(file IN LISTS ARGN)
    # A string literal compiles many times faster than an array of numbers.
    file(READ ${file} digits HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${digits}")
    string(APPEND source "  if (name == \"${file}\") return \"${bytes}\"sv;\n")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})

  set(output ${CMAKE_CURRENT_BINARY_DIR}/${target}_files.cpp)
  file(GENERATE OUTPUT ${output} CONTENT "${source}  return std::nullopt;\n}\n}\n// NOLINTEND\n")
  target_sources(${target} PRIVATE ${output})
  # On its own, so that an edit to a file recompiles nothing else.
  set_source_files_properties(${output} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
