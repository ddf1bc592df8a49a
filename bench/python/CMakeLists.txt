# scripts/bench runs a program with the name of a row.
file(GENERATE OUTPUT ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/bench_python
     CONTENT "#!/bin/sh
PYTHONPATH='${PROJECT_BINARY_DIR}/python' exec '${Python_EXECUTABLE}' '${CMAKE_CURRENT_SOURCE_DIR}/arrays.py' \"$@\"
"    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE)
add_custom_target(bench_python)
add_dependencies(bench_python _core)
