# What `cmake --install` installs, in the components program, manual and development.
if(SKBUILD)
  # The program goes inside the Python package, but man and the shells look beside the PATH.
  set(CMAKE_INSTALL_DATAROOTDIR ${SKBUILD_DATA_DIR}/share)
endif()
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS rules COMPONENT program)

# Runs the program while installing, so that building `rules` alone is enough.
function(trainrules_install_generated what folder name)
  set(file ${PROJECT_BINARY_DIR}/generated/${what}/${name})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/generated/${what})
  install(CODE "file(REMOVE \"${file}\")
                execute_process(COMMAND \"$<TARGET_FILE:rules>\" generate ${what}
                                OUTPUT_FILE \"${file}\" COMMAND_ERROR_IS_FATAL ANY)"
          COMPONENT manual)
  install(FILES ${file} DESTINATION ${folder} COMPONENT manual)
endfunction()

set(data ${CMAKE_INSTALL_DATADIR})
if(NOT CMAKE_CROSSCOMPILING)
  trainrules_install_generated(man ${CMAKE_INSTALL_MANDIR}/man1 rules.1)
  trainrules_install_generated(bash ${data}/bash-completion/completions rules)
  trainrules_install_generated(zsh ${data}/zsh/site-functions _rules)
  trainrules_install_generated(fish ${data}/fish/vendor_completions.d rules.fish)
  trainrules_install_generated(schema ${data}/trainrules config.schema.json)
endif()
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT manual)
install(DIRECTORY docs configs examples rules DESTINATION ${CMAKE_INSTALL_DOCDIR}
        USE_SOURCE_PERMISSIONS COMPONENT manual PATTERN __pycache__ EXCLUDE)

# Each layer is trainrules::FOLDER, and trainrules::trainrules is all of them.
set(include ${CMAKE_INSTALL_INCLUDEDIR}/trainrules)
set(cmake ${CMAKE_INSTALL_LIBDIR}/cmake/trainrules)
add_library(trainrules INTERFACE)
target_link_libraries(trainrules INTERFACE trainrules_cli)
target_compile_features(trainrules_model INTERFACE $<INSTALL_INTERFACE:cxx_std_20>)
install(TARGETS trainrules EXPORT trainrules COMPONENT development)
get_directory_property(targets BUILDSYSTEM_TARGETS)
foreach(target ${targets})
  get_target_property(type ${target} TYPE)
  if(type STREQUAL STATIC_LIBRARY)
    string(REPLACE trainrules_ "" folder ${target})
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${folder})
    install(TARGETS ${target} EXPORT trainrules COMPONENT development INCLUDES DESTINATION ${include})
    install(DIRECTORY ${folder} DESTINATION ${include} COMPONENT development
            FILES_MATCHING PATTERN *.h)
  endif()
endforeach()
install(EXPORT trainrules NAMESPACE trainrules:: FILE trainrules-targets.cmake DESTINATION ${cmake}
        COMPONENT development)
configure_file(cmake/trainrules-config.cmake.in generated/trainrules-config.cmake @ONLY)
write_basic_package_version_file(generated/trainrules-config-version.cmake
                                 COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/generated/trainrules-config.cmake
              ${PROJECT_BINARY_DIR}/generated/trainrules-config-version.cmake
        DESTINATION ${cmake} COMPONENT development)

# Gives clang-tidy and editors the example's flags. Its own CMakeLists.txt uses an installation.
add_executable(judge_losses EXCLUDE_FROM_ALL examples/embed/judge_losses.cc)
target_link_libraries(judge_losses PRIVATE trainrules)
