cmake_minimum_required(VERSION 3.20...4.0)
project(example LANGUAGES CXX)

find_package(edgefold REQUIRED)
add_executable(example example.cpp)
target_link_libraries(example PRIVATE edgefold::edgefold)
