# Matrix files for the command. It is internal, and depends on neither the engine nor BLAS.
add_library(quiesce_io STATIC
  buffer.cpp choice.cpp error.cpp gzip.cpp host_memory.cpp input.cpp matrix_market.cpp npy.cpp
  npy_header.cpp output_file.cpp reader.cpp seekable_file.cpp spelling.cpp table.cpp
  table_layout.cpp words.cpp writer.cpp)
target_link_libraries(quiesce_io PUBLIC quiesce_base PRIVATE ZLIB::ZLIB)
target_include_directories(quiesce_io PRIVATE ${PROJECT_SOURCE_DIR}/include)

# Adds `name`.cpp with its libraries if they were `found`, and else the file that says so.
function(quiesce_io_part name found)
  if(${found})
    target_sources(quiesce_io PRIVATE ${name}.cpp)
    target_link_libraries(quiesce_io PRIVATE ${ARGN})
  else()
    target_sources(quiesce_io PRIVATE ${name}_absent.cpp)
  endif()
endfunction()
quiesce_io_part(encoding ICU_FOUND ICU::uc)
quiesce_io_part(archive LibArchive_FOUND LibArchive::LibArchive)
quiesce_io_part(cells QUIESCE_CSV_LIBRARY ${QUIESCE_CSV_LIBRARY})
quiesce_io_part(matlab QUIESCE_MATIO_LIBRARY ${CMAKE_DL_LIBS})
if(QUIESCE_MATIO_LIBRARY)
  target_sources(quiesce_io PRIVATE matlab_damage.cpp)
  file(REAL_PATH ${QUIESCE_MATIO_LIBRARY} matio)
  string(REGEX MATCH "libmatio\\.so(\\.[0-9]+)?" matio_soname ${matio})
  target_compile_definitions(quiesce_io PRIVATE QUIESCE_MATIO_LIBRARY="${matio_soname}")
endif()
foreach(headers ${QUIESCE_CSV_INCLUDE_DIR} ${QUIESCE_MATIO_INCLUDE_DIR})
  if(headers)
    target_include_directories(quiesce_io SYSTEM PRIVATE ${headers})
  endif()
endforeach()
quiesce_compile_by_folder(quiesce_io)
