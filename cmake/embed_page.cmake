# Compiles the HTML report's template, style and scripts, and dygraphs, into a target, as
# outputs/html/page_text.h declares them.
function(trainrules_embed_page target)
  find_file(TRAINRULES_DYGRAPHS dygraph.min.js REQUIRED
    PATH_SUFFIXES share/javascript/dygraphs DOC "dygraphs 2, from libjs-dygraphs or npm")
  set(folder ${PROJECT_SOURCE_DIR}/outputs/html/page)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files} ${TRAINRULES_DYGRAPHS})

  file(READ ${TRAINRULES_DYGRAPHS} dygraphs)
  # A browser's developer tools would ask for that file.
  string(REGEX REPLACE "//# sourceMappingURL=[^\n]*" "" dygraphs "${dygraphs}")
  set(style "")
  set(script "")
  foreach(file ${files})
    file(READ ${file} text)
    if(file MATCHES "\\.css$")
      string(APPEND style "${text}")
    elseif(file MATCHES "\\.js$")
      string(APPEND script "${text}\n")
    endif()
  endforeach()
  set(data ")page\";\n}\n\nstd::string_view PageAfterData() {\n  return R\"page(")
  file(READ ${folder}/page.html page)
  string(CONFIGURE "${page}" page @ONLY)

  set(source ${PROJECT_BINARY_DIR}/generated/page_text.cc)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/page_text.cc.in ${source} @ONLY)
  set_source_files_properties(${source} PROPERTIES
    COMPILE_OPTIONS -Wno-overlength-strings SKIP_PRECOMPILE_HEADERS ON)
  target_sources(${target} PRIVATE ${source})
endfunction()
