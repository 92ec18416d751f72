# Lets scikit-build-core make a wheel of the installation in the folder INSTALLED, compiling nothing.
cmake_minimum_required(VERSION 3.22)
project(trainrules_prebuilt LANGUAGES NONE)

install(DIRECTORY ${INSTALLED}/bin DESTINATION . USE_SOURCE_PERMISSIONS COMPONENT program)
install(DIRECTORY ${INSTALLED}/lib DESTINATION . USE_SOURCE_PERMISSIONS COMPONENT program OPTIONAL)
install(DIRECTORY ${INSTALLED}/share DESTINATION ${SKBUILD_DATA_DIR} USE_SOURCE_PERMISSIONS
        COMPONENT manual PATTERN licenses EXCLUDE)
install(DIRECTORY ${INSTALLED}/share/doc/trainrules/licenses DESTINATION ${SKBUILD_METADATA_DIR}
        COMPONENT manual)
