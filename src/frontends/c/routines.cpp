// The routines of the linear algebra for C.
#include "frontends/c/matrices.hpp"

#include <bit>

namespace quiesce::c {
namespace {

linalg::op to_op(char letter) {
  return static_cast<linalg::op>(place_of_letter(letter, "NTC", "trans"));
}
linalg::side to_side(char letter) {
  return static_cast<linalg::side>(place_of_letter(letter, "LR", "side"));
}
linalg::triangle to_triangle(char letter) {
  return static_cast<linalg::triangle>(place_of_letter(letter, "LU", "uplo"));
}
linalg::diagonal to_diagonal(char letter) {
  return static_cast<linalg::diagonal>(place_of_letter(letter, "NU", "diag"));
}
linalg::norm_kind to_norm(char letter) {
  return static_cast<linalg::norm_kind>(place_of_letter(letter, "1IMFO", "the kind of norm") % 4);
}

/// The arguments of a call, in the type of its matrix A.
template <class T> struct typed_call {
  using real_type = linalg::real_t<T>;

  linalg::matrix<T>& a() const noexcept { return first.elements; }
  static linalg::matrix<T>& matrix(const qs_matrix* handle) {
    return matrix_as<T>(handle, "the matrices of a call have different types");
  }
  static linalg::matrix<real_type>& real_matrix(const qs_matrix* handle) {
    return matrix_as<real_type>(handle, "the values are real, and have the precision of A");
  }
  static real_type real(qs_scalar given) {
    const auto value = std::bit_cast<std::complex<double>>(given);
    if (value.imag() != 0) throw usage_error("a factor that has to be real has an imaginary part");
    return static_cast<real_type>(value.real());
  }
  static T scalar(qs_scalar given) {
    if constexpr (std::is_same_v<T, real_type>) {
      return real(given);
    } else {
      return T(std::bit_cast<std::complex<double>>(given));
    }
  }

  runtime& rt;
  typed_matrix<T>& first;
  location where;

private:
  template <class Element>
  static linalg::matrix<Element>& matrix_as(const qs_matrix* handle, const char* refusal) {
    auto* const typed = std::get_if<typed_matrix<Element>>(&object_of(handle).typed);
    if (!typed) throw usage_error(refusal);
    return typed->elements;
  }
};

/// `submit` takes the `typed_call`, and returns the event.
template <class Submit>
qs_status routine(location where, qs_runtime* owner, const qs_matrix* a, qs_event** done,
                  const Submit& submit) {
  const auto typed = [&]<class T>(typed_matrix<T>& first) {
    return submit(typed_call<T>{object_of(owner), first, where});
  };
  return guarded([&] { hand_out_if_wanted(done, with_matrix(a, typed)); });
}

} // namespace
} // namespace quiesce::c

using namespace quiesce::c;
namespace la = quiesce::linalg;

qs_status qs_fill_at(QS_WHERE, qs_runtime* runtime, qs_scalar value, qs_matrix* a,
                     qs_event** done) {
  return routine(place_of(file, line), runtime, a, done,
                 [&](auto of) { return la::fill(of.rt, of.scalar(value), of.a(), of.where); });
}

qs_status qs_copy_at(QS_WHERE, qs_runtime* runtime, char trans, const qs_matrix* a, qs_matrix* b,
                     qs_event** done) {
  return routine(place_of(file, line), runtime, a, done, [&](auto of) {
    return la::copy(of.rt, to_op(trans), of.a(), of.matrix(b), of.where);
  });
}

qs_status qs_add_at(QS_WHERE, qs_runtime* runtime, char trans, qs_scalar alpha, const qs_matrix* a,
                    qs_scalar beta, qs_matrix* b, qs_event** done) {
  return routine(place_of(file, line), runtime, a, done, [&](auto of) {
    return la::add(of.rt, to_op(trans), of.scalar(alpha), of.a(), of.scalar(beta), of.matrix(b),
                   of.where);
  });
}

qs_status qs_gemm_at(QS_WHERE, qs_runtime* runtime, char trans_a, char trans_b, qs_scalar alpha,
                     const qs_matrix* a, const qs_matrix* b, qs_scalar beta, qs_matrix* c,
                     qs_event** done) {
  return routine(place_of(file, line), runtime, a, done, [&](auto of) {
    return la::gemm(of.rt, to_op(trans_a), to_op(trans_b), of.scalar(alpha), of.a(), of.matrix(b),
                    of.scalar(beta), of.matrix(c), of.where);
  });
}

qs_status qs_symm_at(QS_WHERE, qs_runtime* runtime, char side, char uplo, qs_scalar alpha,
                     const qs_matrix* a, const qs_matrix* b, qs_scalar beta, qs_matrix* c,
                     qs_event** done) {
  return routine(place_of(file, line), runtime, a, done, [&](auto of) {
    return la::symm(of.rt, to_side(side), to_triangle(uplo), of.scalar(alpha), of.a(), of.matrix(b),
                    of.scalar(beta), of.matrix(c), of.where);
  });
}

qs_status qs_hemm_at(QS_WHERE, qs_runtime* runtime, char side, char uplo, qs_scalar alpha,
                     const qs_matrix* a, const qs_matrix* b, qs_scalar beta, qs_matrix* c,
                     qs_event** done) {
  return routine(place_of(file, line), runtime, a, done, [&](auto of) {
    return la::hemm(of.rt, to_side(side), to_triangle(uplo), of.scalar(alpha), of.a(), of.matrix(b),
                    of.scalar(beta), of.matrix(c), of.where);
  });
}

qs_status qs_syrk_at(QS_WHERE, qs_runtime* runtime, char uplo, char trans, qs_scalar alpha,
                     const qs_matrix* a, qs_scalar beta, qs_matrix* c, qs_event** done) {
  return routine(place_of(file, line), runtime, a, done, [&](auto of) {
    return la::syrk(of.rt, to_triangle(uplo), to_op(trans), of.scalar(alpha), of.a(),
                    of.scalar(beta), of.matrix(c), of.where);
  });
}

qs_status qs_herk_at(QS_WHERE, qs_runtime* runtime, char uplo, char trans, qs_scalar alpha,
                     const qs_matrix* a, qs_scalar beta, qs_matrix* c, qs_event** done) {
  return routine(place_of(file, line), runtime, a, done, [&](auto of) {
    return la::herk(of.rt, to_triangle(uplo), to_op(trans), of.real(alpha), of.a(), of.real(beta),
                    of.matrix(c), of.where);
  });
}

qs_status qs_syr2k_at(QS_WHERE, qs_runtime* runtime, char uplo, char trans, qs_scalar alpha,
                      const qs_matrix* a, const qs_matrix* b, qs_scalar beta, qs_matrix* c,
                      qs_event** done) {
  return routine(place_of(file, line), runtime, a, done, [&](auto of) {
    return la::syr2k(of.rt, to_triangle(uplo), to_op(trans), of.scalar(alpha), of.a(), of.matrix(b),
                     of.scalar(beta), of.matrix(c), of.where);
  });
}

qs_status qs_her2k_at(QS_WHERE, qs_runtime* runtime, char uplo, char trans, qs_scalar alpha,
                      const qs_matrix* a, const qs_matrix* b, qs_scalar beta, qs_matrix* c,
                      qs_event** done) {
  return routine(place_of(file, line), runtime, a, done, [&](auto of) {
    return la::her2k(of.rt, to_triangle(uplo), to_op(trans), of.scalar(alpha), of.a(), of.matrix(b),
                     of.real(beta), of.matrix(c), of.where);
  });
}

qs_status qs_trmm_at(QS_WHERE, qs_runtime* runtime, char side, char uplo, char trans, char diag,
                     qs_scalar alpha, const qs_matrix* a, qs_matrix* b, qs_event** done) {
  return routine(place_of(file, line), runtime, a, done, [&](auto of) {
    return la::trmm(of.rt, to_side(side), to_triangle(uplo), to_op(trans), to_diagonal(diag),
                    of.scalar(alpha), of.a(), of.matrix(b), of.where);
  });
}

qs_status qs_trsm_at(QS_WHERE, qs_runtime* runtime, char side, char uplo, char trans, char diag,
                     qs_scalar alpha, const qs_matrix* a, qs_matrix* b, qs_event** done) {
  return routine(place_of(file, line), runtime, a, done, [&](auto of) {
    return la::trsm(of.rt, to_side(side), to_triangle(uplo), to_op(trans), to_diagonal(diag),
                    of.scalar(alpha), of.a(), of.matrix(b), of.where);
  });
}

qs_status qs_potrf_at(QS_WHERE, qs_runtime* runtime, char uplo, qs_matrix* a, qs_event** done) {
  return routine(place_of(file, line), runtime, a, done,
                 [&](auto of) { return la::potrf(of.rt, to_triangle(uplo), of.a(), of.where); });
}

qs_status qs_potrs_at(QS_WHERE, qs_runtime* runtime, char uplo, const qs_matrix* a, qs_matrix* b,
                      qs_event** done) {
  return routine(place_of(file, line), runtime, a, done, [&](auto of) {
    return la::potrs(of.rt, to_triangle(uplo), of.a(), of.matrix(b), of.where);
  });
}

qs_status qs_posv_at(QS_WHERE, qs_runtime* runtime, char uplo, qs_matrix* a, qs_matrix* b,
                     qs_event** done) {
  return routine(place_of(file, line), runtime, a, done, [&](auto of) {
    return la::posv(of.rt, to_triangle(uplo), of.a(), of.matrix(b), of.where);
  });
}

qs_status qs_potri_at(QS_WHERE, qs_runtime* runtime, char uplo, qs_matrix* a, qs_event** done) {
  return routine(place_of(file, line), runtime, a, done,
                 [&](auto of) { return la::potri(of.rt, to_triangle(uplo), of.a(), of.where); });
}

qs_status qs_trtri_at(QS_WHERE, qs_runtime* runtime, char uplo, char diag, qs_matrix* a,
                      qs_event** done) {
  return routine(place_of(file, line), runtime, a, done, [&](auto of) {
    return la::trtri(of.rt, to_triangle(uplo), to_diagonal(diag), of.a(), of.where);
  });
}

qs_status qs_lauum_at(QS_WHERE, qs_runtime* runtime, char uplo, qs_matrix* a, qs_event** done) {
  return routine(place_of(file, line), runtime, a, done,
                 [&](auto of) { return la::lauum(of.rt, to_triangle(uplo), of.a(), of.where); });
}

qs_status qs_getrf_at(QS_WHERE, qs_runtime* runtime, qs_matrix* a, qs_event** done) {
  return routine(place_of(file, line), runtime, a, done,
                 [&](auto of) { return la::getrf(of.rt, of.a(), of.first.swaps, of.where); });
}

qs_status qs_gesv_at(QS_WHERE, qs_runtime* runtime, qs_matrix* a, qs_matrix* b, qs_event** done) {
  return routine(place_of(file, line), runtime, a, done, [&](auto of) {
    return la::gesv(of.rt, of.a(), of.first.swaps, of.matrix(b), of.where);
  });
}

qs_status qs_getrs_at(QS_WHERE, qs_runtime* runtime, char trans, const qs_matrix* a, qs_matrix* b,
                      qs_event** done) {
  return routine(place_of(file, line), runtime, a, done, [&](auto of) {
    return la::getrs(of.rt, to_op(trans), of.a(), of.first.swaps, of.matrix(b), of.where);
  });
}

qs_status qs_getri_at(QS_WHERE, qs_runtime* runtime, qs_matrix* a, qs_event** done) {
  return routine(place_of(file, line), runtime, a, done,
                 [&](auto of) { return la::getri(of.rt, of.a(), of.first.swaps, of.where); });
}

qs_status qs_geqrf_at(QS_WHERE, qs_runtime* runtime, qs_matrix* a, qs_event** done) {
  return routine(place_of(file, line), runtime, a, done,
                 [&](auto of) { return la::geqrf(of.rt, of.a(), of.first.q, of.where); });
}

qs_status qs_unmqr_at(QS_WHERE, qs_runtime* runtime, char side, char trans, const qs_matrix* a,
                      qs_matrix* c, qs_event** done) {
  return routine(place_of(file, line), runtime, a, done, [&](auto of) {
    return la::unmqr(of.rt, to_side(side), to_op(trans), of.a(), of.first.q, of.matrix(c),
                     of.where);
  });
}

qs_status qs_ungqr_at(QS_WHERE, qs_runtime* runtime, const qs_matrix* a, qs_matrix* c,
                      qs_event** done) {
  return routine(place_of(file, line), runtime, a, done, [&](auto of) {
    return la::ungqr(of.rt, of.a(), of.first.q, of.matrix(c), of.where);
  });
}

qs_status qs_gels_at(QS_WHERE, qs_runtime* runtime, char trans, qs_matrix* a, qs_matrix* b,
                     qs_matrix* x, qs_event** done) {
  return routine(place_of(file, line), runtime, a, done, [&](auto of) {
    return la::gels(of.rt, to_op(trans), of.a(), of.matrix(b), of.matrix(x), of.where);
  });
}

qs_status qs_heev_at(QS_WHERE, qs_runtime* runtime, char uplo, const qs_matrix* a, qs_matrix* w,
                     qs_matrix* z, qs_event** done) {
  return routine(place_of(file, line), runtime, a, done, [&](auto of) {
    const la::triangle part = to_triangle(uplo);
    return z ? la::heev(of.rt, part, of.a(), of.real_matrix(w), of.matrix(z), 0, of.where)
             : la::heev(of.rt, part, of.a(), of.real_matrix(w), 0, of.where);
  });
}

qs_status qs_hegv_at(QS_WHERE, qs_runtime* runtime, int itype, char uplo, const qs_matrix* a,
                     qs_matrix* b, qs_matrix* w, qs_matrix* z, qs_event** done) {
  return routine(place_of(file, line), runtime, a, done, [&](auto of) {
    if (itype < 1 || itype > 3) throw quiesce::usage_error("itype is 1, 2 or 3");
    const auto form = static_cast<la::eigenproblem>(itype);
    const la::triangle part = to_triangle(uplo);
    auto& values = of.real_matrix(w);
    return z ? la::hegv(of.rt, form, part, of.a(), of.matrix(b), values, of.matrix(z), 0, of.where)
             : la::hegv(of.rt, form, part, of.a(), of.matrix(b), values, 0, of.where);
  });
}

qs_status qs_gesvd_at(QS_WHERE, qs_runtime* runtime, const qs_matrix* a, qs_matrix* s, qs_matrix* u,
                      qs_matrix* vh, qs_event** done) {
  return routine(place_of(file, line), runtime, a, done, [&](auto of) {
    return la::gesvd(of.rt, of.a(), of.real_matrix(s), u ? &of.matrix(u) : nullptr,
                     vh ? &of.matrix(vh) : nullptr, of.where);
  });
}

qs_status qs_gelsd_at(QS_WHERE, qs_runtime* runtime, const qs_matrix* a, const qs_matrix* b,
                      qs_matrix* x, qs_matrix* s, double rcond, size_t* rank) {
  return routine(place_of(file, line), runtime, a, nullptr, [&](auto of) {
    required(rank, "the place for the rank");
    quiesce::data<std::size_t> found;
    quiesce::event solved = la::gelsd(of.rt, of.a(), of.matrix(b), of.matrix(x), of.real_matrix(s),
                                      found, rcond, of.where);
    *rank = of.rt.acquire(read(found), of.where)[0];
    return solved;
  });
}

qs_status qs_norm_at(QS_WHERE, qs_runtime* runtime, char kind, const qs_matrix* a, double* norm) {
  return routine(place_of(file, line), runtime, a, nullptr, [&](auto of) {
    required(norm, "the place for the norm");
    *norm = of.rt.acquire(read(la::norm(of.rt, to_norm(kind), of.a(), of.where)), of.where)[0];
    return quiesce::event();
  });
}
