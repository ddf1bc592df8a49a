include_directories(${CMAKE_CURRENT_SOURCE_DIR})

if(QUIESCE_HAS_LINALG)
  add_subdirectory(linalg)
endif()
