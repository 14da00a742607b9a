cmake_minimum_required(VERSION 3.16)
project(consumer C CXX)

find_package(dpamp 0.1 REQUIRED)

add_executable(from_c shortest.c)
target_link_libraries(from_c PRIVATE dpamp::dpamp)

add_executable(from_cxx shortest.cpp)
target_link_libraries(from_cxx PRIVATE dpamp::dpamp)
target_compile_features(from_cxx PRIVATE cxx_std_17)
