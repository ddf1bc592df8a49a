# What the system allows this process. The engine and the command's files both ask it.
add_library(quiesce_host STATIC limits.cpp)
target_include_directories(quiesce_host PUBLIC ${PROJECT_SOURCE_DIR}/src)
