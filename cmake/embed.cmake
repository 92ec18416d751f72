# Compiles the YAML files under a folder into a target, as cli/config/embedded.h declares them,
# and their parsed form, as cli/config/flat_yaml.h does.
function(trainrules_embed target folder)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*.yaml)
  list(FILTER files EXCLUDE REGEX "\\.test\\.yaml$")
  set(entries "")
  foreach(file ${files})
    file(READ ${folder}/${file} text)
    string(APPEND entries "      {\"${file}\", R\"yaml(${text})yaml\"},\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${file})
  endforeach()
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded.cc.in generated/embedded.cc @ONLY)
  target_sources(${target} PRIVATE ${PROJECT_BINARY_DIR}/generated/embedded.cc)

  add_executable(flatten_yaml ${PROJECT_SOURCE_DIR}/cmake/flatten_yaml.cc)
  target_link_libraries(flatten_yaml PRIVATE trainrules_options PkgConfig::yaml)
  set_target_properties(flatten_yaml PROPERTIES RUNTIME_OUTPUT_DIRECTORY generated)
  set(flattened ${PROJECT_BINARY_DIR}/generated/flattened.cc)
  list(TRANSFORM files PREPEND ${folder}/ OUTPUT_VARIABLE paths)
  add_custom_command(OUTPUT ${flattened} COMMAND flatten_yaml ${flattened} ${folder} ${files}
    DEPENDS flatten_yaml ${paths} VERBATIM)
  target_sources(${target} PRIVATE ${flattened})
endfunction()
