# Script behind rib_embed: writes FILES into OUTPUT as raw string literals.
set(entries "")
foreach(path IN LISTS FILES)
  get_filename_component(name "${path}" NAME)
  if(BASE)
    file(RELATIVE_PATH name "${BASE}" "${path}")
  endif()
  file(READ "${path}" text)
  string(APPEND entries "{\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"base/embedded.hpp\"
namespace rib {
std::span<const EmbeddedFile> ${FUNCTION}() {
  static constexpr EmbeddedFile files[] = {\n${entries}};
  return files;
}
}
")
