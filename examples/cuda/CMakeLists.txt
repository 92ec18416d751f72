cmake_minimum_required(VERSION 3.22)
project(trainrules_cuda_example LANGUAGES CXX CUDA)

add_executable(loops loops.cu)
target_compile_features(loops PRIVATE cuda_std_17)
target_link_libraries(loops PRIVATE ${CMAKE_DL_LIBS})
