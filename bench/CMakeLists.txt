file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(trainrules_bench ${sources})
target_link_libraries(trainrules_bench PRIVATE trainrules_test_support)
