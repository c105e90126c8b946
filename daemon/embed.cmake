# embed_files(TARGET FUNCTION FILE...) adds to TARGET the definition of
#
#   std::optional<std::string_view> FUNCTION(std::string_view name);
#
# which returns the bytes of the FILE with that name, as given here: relative to the current source
# directory. FUNCTION is qualified by its namespace, and a header of the caller's declares it.
function(embed_files target function)
  string(MAKE_C_IDENTIFIER ${function} stem)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${stem}.cpp)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -Doutput=${output} -Dfunction=${function} "-Dfiles=${ARGN}" -P
            ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${ARGN} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMENT "Embedding files as ${function}"
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
  # On its own, so that an edit to a file recompiles nothing else.
  set_source_files_properties(${output} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# The command above runs this file as a script.
if(CMAKE_SCRIPT_MODE_FILE)
  string(REGEX MATCH "^(.+)::([^:]+)$" qualified ${function})
  set(source "#include <optional>\n#include <string_view>\n\nnamespace ${CMAKE_MATCH_1} {\n")
  string(APPEND source "std::optional<std::string_view> ${CMAKE_MATCH_2}(std::string_view name) {\n"
         "  using namespace std::string_view_literals;\n")
  foreach(file IN LISTS files)
    # A string literal compiles many times faster than an array of numbers.
    file(READ ${file} digits HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${digits}")
    string(APPEND source "  if (name == \"${file}\") return \"${bytes}\"sv;\n")
  endforeach()
  file(WRITE ${output} "${source}  return std::nullopt;\n}\n}\n")
endif()
