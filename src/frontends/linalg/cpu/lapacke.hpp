// CBLAS and LAPACKE, with the standard library's complex types.
#pragma once

#include <complex>

#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>

#include <cblas.h>   // IWYU pragma: export
#include <lapacke.h> // IWYU pragma: export
