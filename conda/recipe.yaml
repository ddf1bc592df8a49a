# The libraries, headers, commands and Python package, for conda-forge's compilers and libraries:
#   rattler-build build --recipe conda --channel conda-forge --output-dir build/conda
package:
  name: quiesce
  version: 0.1.0

source:
  path: ..

build:
  script:
    - >-
      cmake -G Ninja -B objects ${CMAKE_ARGS} -DQUIESCE_LLVM=OFF -DBLA_VENDOR=Generic
      -DQUIESCE_PYTHON=ON -DPython_EXECUTABLE=${PYTHON} -DQUIESCE_PYTHON_INSTALL_DIR=${SP_DIR}
    - cmake --build objects --parallel ${CPU_COUNT}
    - cmake --install objects

requirements:
  build:
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - cmake >=3.25
    - cuda-nvcc 13.*
    - ninja
  host:
    - cli11
    - fmt
    - icu
    - libarchive
    - libblas * *netlib
    - libboost-devel
    - libcblas
    - libhwloc
    - liblapack
    - liblapacke
    - libmatio
    - nanobind >=2.5
    - nlohmann_json
    - opencl-headers
    - openmpi
    - python
    - sleef
    - zlib
    # Only their headers are used. A program loads the libraries if they are installed.
    - cuda-cudart-dev
    - cuda-driver-dev
    - cuda-nvrtc-dev
    - cuda-nvtx-dev
    - cuda-version 13.0.*
    - libcublas-dev
    - libcufft-dev
    - libcusolver-dev
    - libcusparse-dev
  ignore_run_exports:
    from_package:
      - cuda-cudart-dev
      - cuda-nvrtc-dev
      - cuda-nvtx-dev
      - libcublas-dev
      - libcufft-dev
      - libcusolver-dev
      - libcusparse-dev
  run:
    - numpy >=1.24
    - python

tests:
  - script:
      - python -c "import numpy as np; np.save('a.npy', np.eye(300))" && quiesce solve a.npy
      - quiesce run --min-size 0 --summary -- python -c "import numpy as np; np.linalg.inv(np.eye(300))" 2>&1 | grep dgesv
      - python -c "import quiesce.array as np; assert np.linalg.inv(np.eye(300) * 2).sum() == 150"
      - quiesce-c++ examples/sycl_dot.cpp -o dot && ./dot
    requirements:
      run:
        - cxx-compiler
    files:
      source:
        - examples/sycl_dot.cpp

about:
  summary: A task runtime for CPUs, GPUs and MPI clusters in which every wait ends
