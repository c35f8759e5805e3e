# Script behind rib_embed: writes a source into OUTPUT, for which the assembler reads FILES.
set(blobs "")
set(entries "")
set(number 0)
foreach(path IN LISTS FILES)
  get_filename_component(name "${path}" NAME)
  if(BASE)
    file(RELATIVE_PATH name "${BASE}" "${path}")
  endif()
  file(SIZE "${path}" bytes)
  file(MD5 "${path}" hash)  # so that the source changes with the file
  math(EXPR number "${number} + 1")
  set(label rib_${FUNCTION}_${number})
  string(APPEND blobs "asm(R\"(.pushsection .rodata; .global ${label}; .hidden ${label}; ${label}: .incbin \"${path}\"; "
                      ".ascii \"${hash}\"; .popsection)\");\nextern \"C\" const char ${label}[];\n")
  string(APPEND entries "{\"${name}\", {${label}, ${bytes}}},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"base/embedded.hpp\"
${blobs}namespace rib {
std::span<const EmbeddedFile> ${FUNCTION}() {
  static constexpr EmbeddedFile files[] = {\n${entries}};
  return files;
}
}
")
