# Matrix files for the command. It is internal, and depends on neither the engine nor BLAS.
add_library(quiesce_io STATIC
  buffer.cpp error.cpp gzip.cpp host_memory.cpp input.cpp matrix_market.cpp npy.cpp
  npy_header.cpp output_file.cpp reader.cpp words.cpp writer.cpp)
target_link_libraries(quiesce_io PUBLIC quiesce_base PRIVATE ZLIB::ZLIB)
if(ICU_FOUND)
  target_sources(quiesce_io PRIVATE encoding.cpp)
  target_link_libraries(quiesce_io PRIVATE ICU::uc)
else()
  target_sources(quiesce_io PRIVATE encoding_absent.cpp)
endif()
quiesce_compile_by_folder(quiesce_io)
