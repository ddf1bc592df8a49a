include_directories(${CMAKE_CURRENT_SOURCE_DIR})

find_package(CLI11 REQUIRED)
add_subdirectory(tasks)
if(QUIESCE_HAS_LINALG)
  add_subdirectory(linalg)
endif()
