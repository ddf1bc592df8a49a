! Quiesce for Fortran 2008. docs/fortran.md is its manual. Compile this file with the program, and
! link to quiesce::c.
!
! The subroutines are the functions of <quiesce/quiesce.h>. Rows, columns and tiles are counted from
! 1. Without the optional `status`, a call that fails stops the program with the cause. The optional
! `at` is where reports say that the call is.
module quiesce
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit
  implicit none
  private

  public :: qs_at, qs_message, qs_info, qs_fail, qs_mpi_world, qs_mpi_over, qs_cublas, &
      qs_cusolver, qs_cpu_body, qs_cuda_body, qs_recording, qs_borrow, qs_borrow_share, &
      qs_scatter, qs_gather, qs_part, qs_map, qs_wait, qs_destroy
  public :: qs_runtime_create, qs_runtime_size, qs_runtime_gpus, qs_data_create, qs_data_name, &
      qs_acquire, qs_submit, qs_group_create, qs_group_cancel, qs_promise_create, &
      qs_promise_complete, qs_record, qs_graph_submit, qs_release, qs_grid_create, &
      qs_grid_place, qs_grid_share, qs_matrix_create, qs_matrix_tiles, qs_matrix_tile, &
      qs_matrix_pivots, qs_fill, qs_copy, qs_add, qs_gemm, qs_symm, qs_hemm, qs_syrk, qs_herk, &
      qs_syr2k, qs_her2k, qs_trmm, qs_trsm, qs_potrf, qs_potrs, qs_posv, qs_potri, qs_trtri, &
      qs_lauum, qs_getrf, qs_gesv, qs_getrs, qs_getri, qs_geqrf, qs_unmqr, qs_ungqr, qs_gels, &
      qs_heev, qs_hegv, qs_gesvd, qs_gelsd, qs_norm

  integer(c_int), parameter, public :: qs_ok = 0, qs_usage_error = 1, qs_deadlock = 2, &
      qs_out_of_memory = 3, qs_device_error = 4, qs_cancelled = 5, qs_diverged = 6, &
      qs_task_failed = 7, qs_not_positive_definite = 8, qs_singular = 9, qs_not_finite = 10, &
      qs_no_convergence = 11, qs_pending = 12, qs_other_error = 13
  integer(c_int), parameter, public :: qs_byte = 1, qs_int32 = 2, qs_int64 = 3, qs_float = 4, &
      qs_double = 5, qs_complex_float = 6, qs_complex_double = 7
  integer(c_int), parameter, public :: qs_read = 1, qs_write = 2, qs_update = 3, qs_commute = 4, &
      qs_sum = 5, qs_product = 6, qs_min = 7, qs_max = 8
  integer(c_int), parameter, public :: qs_always = 1, qs_brief = 2, qs_brief_launch = 4, &
      qs_repeatable = 8, qs_unnested = 16
  integer(c_int), parameter :: on_rank = 32, no_owner = -1
  ! In place of a view's type.
  integer(c_int), parameter :: not_allocated = -1, has_gaps = -2
  character(kind=c_char, len=8), target :: unknown_file = 'Fortran'//c_null_char

  type, bind(c), public :: qs_runtime
    type(c_ptr), private :: id = c_null_ptr
  end type
  type, bind(c), public :: qs_data
    type(c_ptr), private :: id = c_null_ptr
  end type
  type, bind(c), public :: qs_hold
    type(c_ptr), private :: id = c_null_ptr
  end type
  type, bind(c), public :: qs_event
    type(c_ptr), private :: id = c_null_ptr
  end type
  type, bind(c), public :: qs_group
    type(c_ptr), private :: id = c_null_ptr
  end type
  type, bind(c), public :: qs_promise
    type(c_ptr), private :: id = c_null_ptr
  end type
  type, bind(c), public :: qs_graph
    type(c_ptr), private :: id = c_null_ptr
  end type
  type, bind(c), public :: qs_grid
    type(c_ptr), private :: id = c_null_ptr
  end type
  type, bind(c), public :: qs_matrix
    type(c_ptr), private :: id = c_null_ptr
  end type

  type, bind(c), public :: qs_access
    integer(c_int) :: mode
    type(qs_data) :: data
  end type
  type, bind(c), public :: qs_view
    type(c_ptr) :: first
    integer(c_size_t) :: rows, columns, ld
    integer(c_int) :: type
  end type
  type, bind(c), public :: qs_cluster
    type(c_funptr), private :: make = c_null_funptr
    integer(c_int), private :: communicator = 0
  end type
  type, public :: qs_place
    type(c_ptr), private :: file
    integer(c_int), private :: line
  end type

  type, bind(c) :: c_options
    integer(c_int) :: threads = 0
    type(c_ptr) :: devices = c_null_ptr, trace = c_null_ptr
    type(qs_cluster) :: cluster
  end type
  type, bind(c) :: c_task
    type(c_ptr) :: name = c_null_ptr
    type(c_funptr) :: cpu = c_null_funptr, cuda = c_null_funptr
    type(c_ptr) :: accesses = c_null_ptr
    integer(c_size_t) :: access_count = 0
    type(c_ptr) :: value = c_null_ptr
    integer(c_size_t) :: value_size = 0
    type(c_ptr) :: after = c_null_ptr
    integer(c_size_t) :: after_count = 0
    type(c_ptr) :: group = c_null_ptr, device = c_null_ptr
    real(c_double) :: flops = 0
    integer(c_int) :: priority = 0, rank = 0, flags = 0
  end type

  ! What the program gives us to call. Each returns 0, or anything else to fail.
  abstract interface
    integer(c_int) function qs_cpu_body(data, value) bind(c)
      import
      type(qs_view), intent(in) :: data(*)
      type(c_ptr), value :: value
    end function
    integer(c_int) function qs_cuda_body(data, value, stream) bind(c)
      import
      type(qs_view), intent(in) :: data(*)
      type(c_ptr), value :: value, stream
    end function
    integer(c_int) function qs_recording(argument) bind(c)
      import
      type(c_ptr), value :: argument
    end function
  end interface

  ! These take an array only if it is a target or a pointer, so that it cannot be a copy.
  interface qs_borrow
    module procedure data_byte_vector, data_byte_block, data_int32_vector, data_int32_block, &
        data_int64_vector, data_int64_block, data_float_vector, data_float_block, &
        data_double_vector, data_double_block, data_complex_float_vector, &
        data_complex_float_block, data_complex_double_vector, data_complex_double_block, &
        matrix_float_vector, matrix_float_block, matrix_double_vector, matrix_double_block, &
        matrix_complex_float_vector, matrix_complex_float_block, matrix_complex_double_vector, &
        matrix_complex_double_block
  end interface
  interface qs_borrow_share
    module procedure share_float_block, share_double_block, share_complex_float_block, &
        share_complex_double_block
  end interface
  interface qs_scatter
    module procedure scatter_float_block, scatter_double_block, scatter_complex_float_block, &
        scatter_complex_double_block
  end interface
  interface qs_gather
    module procedure gather_float_block, gather_double_block, gather_complex_float_block, &
        gather_complex_double_block
  end interface
  interface view_of
    module procedure view_of_byte_vector, view_of_byte_block, view_of_int32_vector, &
        view_of_int32_block, view_of_int64_vector, view_of_int64_block, view_of_float_vector, &
        view_of_float_block, view_of_double_vector, view_of_double_block, &
        view_of_complex_float_vector, view_of_complex_float_block, &
        view_of_complex_double_vector, view_of_complex_double_block
  end interface
  interface qs_part
    module procedure data_part, matrix_part
  end interface
  ! Points an array of one or two dimensions at a view.
  interface qs_map
    module procedure map_byte_vector, map_byte_block, map_int32_vector, map_int32_block, &
        map_int64_vector, map_int64_block, map_float_vector, map_float_block, map_double_vector, &
        map_double_block, map_complex_float_vector, map_complex_float_block, &
        map_complex_double_vector, map_complex_double_block
  end interface
  interface qs_wait
    module procedure wait_for_runtime, wait_for_event, wait_for_group
  end interface
  interface qs_destroy
    module procedure destroy_runtime, destroy_data, destroy_event, destroy_group, &
        destroy_promise, destroy_graph, destroy_grid, destroy_matrix
  end interface

  ! These are C's own. A program that calls one of the first two also links to quiesce::mpi.
  interface
    type(qs_cluster) function qs_mpi_world() bind(c)
      import
    end function
    ! With mpi_f08, pass `communicator%mpi_val`.
    type(qs_cluster) function qs_mpi_over(communicator) bind(c, name='qs_mpi_over_fortran')
      import
      integer(c_int), value :: communicator
    end function
    integer(c_size_t) function qs_info() bind(c)
      import
    end function
    integer(c_int) function qs_cublas(handle) bind(c)
      import
      type(c_ptr), intent(out) :: handle
    end function
    integer(c_int) function qs_cusolver(handle) bind(c)
      import
      type(c_ptr), intent(out) :: handle
    end function
  end interface

  interface
    type(c_ptr) function c_message() bind(c, name='qs_message')
      import
    end function
    integer(c_size_t) function c_length(text) bind(c, name='strlen')
      import
      type(c_ptr), value :: text
    end function
    type(c_ptr) function c_lasting_name(name, length) bind(c, name='qs_lasting_name')
      import
      character(kind=c_char) :: name(*)
      integer(c_size_t), value :: length
    end function
    integer(c_int) function c_runtime_create(file, line, options, made) &
        bind(c, name='qs_runtime_create_at')
      import
      type(c_ptr), value :: file
      integer(c_int), value :: line
      type(c_options) :: options
      type(c_ptr) :: made
    end function
    integer(c_int) function c_runtime_size(runtime, threads, rank, ranks) &
        bind(c, name='qs_runtime_size')
      import
      type(c_ptr), value :: runtime
      integer(c_int) :: threads, rank, ranks
    end function
    integer(c_int) function c_runtime_gpus(runtime, count) &
        bind(c, name='qs_runtime_gpus')
      import
      type(c_ptr), value :: runtime
      integer(c_int) :: count
    end function
    integer(c_int) function c_data_create(file, line, runtime, type, rows, columns, owner, made) &
        bind(c, name='qs_data_create_at')
      import
      type(c_ptr), value :: file, runtime
      integer(c_int), value :: line, type, owner
      integer(c_size_t), value :: rows, columns
      type(c_ptr) :: made
    end function
    integer(c_int) function c_data_borrow(file, line, runtime, type, first, rows, columns, ld, &
        owner, made) &
        bind(c, name='qs_data_borrow_at')
      import
      type(c_ptr), value :: file, runtime, first
      integer(c_int), value :: line, type, owner
      integer(c_size_t), value :: rows, columns, ld
      type(c_ptr) :: made
    end function
    integer(c_int) function c_data_part(file, line, whole, row, column, rows, columns, made) &
        bind(c, name='qs_data_part_at')
      import
      type(c_ptr), value :: file, whole
      integer(c_int), value :: line
      integer(c_size_t), value :: row, column, rows, columns
      type(c_ptr) :: made
    end function
    integer(c_int) function c_data_name(data, name) &
        bind(c, name='qs_data_name')
      import
      type(c_ptr), value :: data
      character(kind=c_char) :: name(*)
    end function
    integer(c_int) function c_acquire(file, line, runtime, mode, data, view, hold) &
        bind(c, name='qs_acquire_at')
      import
      type(c_ptr), value :: file, runtime, data
      integer(c_int), value :: line, mode
      type(qs_view) :: view
      type(c_ptr) :: hold
    end function
    integer(c_int) function c_submit(file, line, runtime, task, done) &
        bind(c, name='qs_submit_at')
      import
      type(c_ptr), value :: file, runtime, done
      integer(c_int), value :: line
      type(c_task) :: task
    end function
    integer(c_int) function c_wait_for(file, line, handle, seconds) &
        bind(c, name='qs_wait_for_at')
      import
      type(c_ptr), value :: file, handle
      integer(c_int), value :: line
      real(c_double), value :: seconds
    end function
    integer(c_int) function c_event_wait_for(file, line, handle, seconds) &
        bind(c, name='qs_event_wait_for_at')
      import
      type(c_ptr), value :: file, handle
      integer(c_int), value :: line
      real(c_double), value :: seconds
    end function
    integer(c_int) function c_group_create(file, line, runtime, made) &
        bind(c, name='qs_group_create_at')
      import
      type(c_ptr), value :: file, runtime
      integer(c_int), value :: line
      type(c_ptr) :: made
    end function
    integer(c_int) function c_promise_create(file, line, runtime, made, done) &
        bind(c, name='qs_promise_create_at')
      import
      type(c_ptr), value :: file, runtime
      integer(c_int), value :: line
      type(c_ptr) :: made, done
    end function
    integer(c_int) function c_record(file, line, runtime, submit_tasks, argument, made) &
        bind(c, name='qs_record_at')
      import
      type(c_ptr), value :: file, runtime, argument
      integer(c_int), value :: line
      type(c_funptr), value :: submit_tasks
      type(c_ptr) :: made
    end function
    integer(c_int) function c_graph_submit(file, line, graph, done) &
        bind(c, name='qs_graph_submit_at')
      import
      type(c_ptr), value :: file, graph, done
      integer(c_int), value :: line
    end function
    integer(c_int) function c_grid_create(file, line, runtime, rows, order, made) &
        bind(c, name='qs_grid_create_at')
      import
      type(c_ptr), value :: file, runtime
      integer(c_int), value :: line, rows
      integer(c_int8_t), value :: order
      type(c_ptr) :: made
    end function
    integer(c_int) function c_grid_place(grid, rows, columns, row, column) &
        bind(c, name='qs_grid_place')
      import
      type(c_ptr), value :: grid
      integer(c_int) :: rows, columns, row, column
    end function
    integer(c_int) function c_grid_share(grid, rows, columns, height, width, local_rows, &
        local_columns) &
        bind(c, name='qs_grid_share')
      import
      type(c_ptr), value :: grid
      integer(c_size_t), value :: rows, columns, height, width
      integer(c_size_t) :: local_rows, local_columns
    end function
    integer(c_int) function c_matrix_create(file, line, runtime, grid, type, rows, columns, &
        tile, made) &
        bind(c, name='qs_matrix_create_at')
      import
      type(c_ptr), value :: file, runtime, grid
      integer(c_int), value :: line, type
      integer(c_size_t), value :: rows, columns, tile
      type(c_ptr) :: made
    end function
    integer(c_int) function c_matrix_borrow(file, line, runtime, type, first, rows, columns, ld, &
        tile, made) &
        bind(c, name='qs_matrix_borrow_at')
      import
      type(c_ptr), value :: file, runtime, first
      integer(c_int), value :: line, type
      integer(c_size_t), value :: rows, columns, ld, tile
      type(c_ptr) :: made
    end function
    integer(c_int) function c_matrix_borrow_share(file, line, runtime, grid, rows, columns, &
        height, width, local, made) &
        bind(c, name='qs_matrix_borrow_share_at')
      import
      type(c_ptr), value :: file, runtime, grid
      integer(c_int), value :: line
      integer(c_size_t), value :: rows, columns, height, width
      type(qs_view) :: local
      type(c_ptr) :: made
    end function
    integer(c_int) function c_matrix_part(file, line, whole, row, column, rows, columns, made) &
        bind(c, name='qs_matrix_part_at')
      import
      type(c_ptr), value :: file, whole
      integer(c_int), value :: line
      integer(c_size_t), value :: row, column, rows, columns
      type(c_ptr) :: made
    end function
    integer(c_int) function c_matrix_tiles(matrix, down, across) &
        bind(c, name='qs_matrix_tiles')
      import
      type(c_ptr), value :: matrix
      integer(c_size_t) :: down, across
    end function
    integer(c_int) function c_matrix_tile(matrix, i, j, made) &
        bind(c, name='qs_matrix_tile')
      import
      type(c_ptr), value :: matrix
      integer(c_size_t), value :: i, j
      type(c_ptr) :: made
    end function
    integer(c_int) function c_matrix_pivots(file, line, runtime, factors, ipiv, count) &
        bind(c, name='qs_matrix_pivots_at')
      import
      type(c_ptr), value :: file, runtime, factors, ipiv
      integer(c_int), value :: line
      integer(c_size_t), value :: count
    end function
    integer(c_int) function c_scatter(file, line, runtime, whole, root, a) &
        bind(c, name='qs_scatter_at')
      import
      type(c_ptr), value :: file, runtime, a
      integer(c_int), value :: line, root
      type(qs_view) :: whole
    end function
    integer(c_int) function c_gather(file, line, runtime, a, whole, root) &
        bind(c, name='qs_gather_at')
      import
      type(c_ptr), value :: file, runtime, a
      integer(c_int), value :: line, root
      type(qs_view) :: whole
    end function
    integer(c_int) function c_gelsd(file, line, runtime, a, b, x, s, rcond, rank) &
        bind(c, name='qs_gelsd_at')
      import
      type(c_ptr), value :: file, runtime, a, b, x, s
      integer(c_int), value :: line
      real(c_double), value :: rcond
      integer(c_size_t) :: rank
    end function
    integer(c_int) function c_norm(file, line, runtime, kind, a, norm) &
        bind(c, name='qs_norm_at')
      import
      type(c_ptr), value :: file, runtime, a
      integer(c_int), value :: line
      integer(c_int8_t), value :: kind
      real(c_double) :: norm
    end function
    integer(c_int) function c_fail(message) &
        bind(c, name='qs_fail')
      import
      character(kind=c_char) :: message(*)
    end function
  end interface

  abstract interface
    integer(c_int) function takes_handle(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end function
    integer(c_int) function takes_handle_at(file, line, handle) bind(c)
      import
      type(c_ptr), value :: file, handle
      integer(c_int), value :: line
    end function
    integer(c_int) function like_fill(file, line, runtime, value, a, done) bind(c)
      import
      type(c_ptr), value :: file, runtime, a, done
      integer(c_int), value :: line
      complex(c_double_complex), value :: value
    end function
    integer(c_int) function like_copy(file, line, runtime, trans, a, b, done) bind(c)
      import
      type(c_ptr), value :: file, runtime, a, b, done
      integer(c_int), value :: line
      integer(c_int8_t), value :: trans
    end function
    integer(c_int) function like_add(file, line, runtime, trans, alpha, a, beta, b, done) bind(c)
      import
      type(c_ptr), value :: file, runtime, a, b, done
      integer(c_int), value :: line
      integer(c_int8_t), value :: trans
      complex(c_double_complex), value :: alpha, beta
    end function
    integer(c_int) function like_gemm(file, line, runtime, trans_a, trans_b, alpha, a, b, beta, &
        c, done) bind(c)
      import
      type(c_ptr), value :: file, runtime, a, b, c, done
      integer(c_int), value :: line
      integer(c_int8_t), value :: trans_a, trans_b
      complex(c_double_complex), value :: alpha, beta
    end function
    integer(c_int) function like_syrk(file, line, runtime, uplo, trans, alpha, a, beta, c, &
        done) bind(c)
      import
      type(c_ptr), value :: file, runtime, a, c, done
      integer(c_int), value :: line
      integer(c_int8_t), value :: uplo, trans
      complex(c_double_complex), value :: alpha, beta
    end function
    integer(c_int) function like_trmm(file, line, runtime, side, uplo, trans, diag, alpha, a, b, &
        done) bind(c)
      import
      type(c_ptr), value :: file, runtime, a, b, done
      integer(c_int), value :: line
      integer(c_int8_t), value :: side, uplo, trans, diag
      complex(c_double_complex), value :: alpha
    end function
    integer(c_int) function like_potrf(file, line, runtime, uplo, a, done) bind(c)
      import
      type(c_ptr), value :: file, runtime, a, done
      integer(c_int), value :: line
      integer(c_int8_t), value :: uplo
    end function
    integer(c_int) function like_trtri(file, line, runtime, uplo, diag, a, done) bind(c)
      import
      type(c_ptr), value :: file, runtime, a, done
      integer(c_int), value :: line
      integer(c_int8_t), value :: uplo, diag
    end function
    integer(c_int) function like_getrf(file, line, runtime, a, done) bind(c)
      import
      type(c_ptr), value :: file, runtime, a, done
      integer(c_int), value :: line
    end function
    integer(c_int) function like_gesv(file, line, runtime, a, b, done) bind(c)
      import
      type(c_ptr), value :: file, runtime, a, b, done
      integer(c_int), value :: line
    end function
    integer(c_int) function like_unmqr(file, line, runtime, side, trans, a, c, done) bind(c)
      import
      type(c_ptr), value :: file, runtime, a, c, done
      integer(c_int), value :: line
      integer(c_int8_t), value :: side, trans
    end function
    integer(c_int) function like_gels(file, line, runtime, trans, a, b, x, done) bind(c)
      import
      type(c_ptr), value :: file, runtime, a, b, x, done
      integer(c_int), value :: line
      integer(c_int8_t), value :: trans
    end function
    integer(c_int) function like_hegv(file, line, runtime, itype, uplo, a, b, w, z, done) bind(c)
      import
      type(c_ptr), value :: file, runtime, a, b, w, z, done
      integer(c_int), value :: line, itype
      integer(c_int8_t), value :: uplo
    end function
    integer(c_int) function like_gesvd(file, line, runtime, a, s, u, vh, done) bind(c)
      import
      type(c_ptr), value :: file, runtime, a, s, u, vh, done
      integer(c_int), value :: line
    end function
  end interface
  procedure(takes_handle), bind(c, name='qs_runtime_destroy') :: c_runtime_destroy
  procedure(takes_handle), bind(c, name='qs_release') :: c_release
  procedure(takes_handle), bind(c, name='qs_event_destroy') :: c_event_destroy
  procedure(takes_handle), bind(c, name='qs_group_destroy') :: c_group_destroy
  procedure(takes_handle), bind(c, name='qs_promise_complete') :: c_promise_complete
  procedure(takes_handle), bind(c, name='qs_promise_destroy') :: c_promise_destroy
  procedure(takes_handle), bind(c, name='qs_graph_destroy') :: c_graph_destroy
  procedure(takes_handle), bind(c, name='qs_grid_destroy') :: c_grid_destroy
  procedure(takes_handle_at), bind(c, name='qs_data_destroy_at') :: c_data_destroy
  procedure(takes_handle_at), bind(c, name='qs_matrix_destroy_at') :: c_matrix_destroy
  procedure(takes_handle_at), bind(c, name='qs_wait_at') :: c_wait
  procedure(takes_handle_at), bind(c, name='qs_event_wait_at') :: c_event_wait
  procedure(takes_handle_at), bind(c, name='qs_group_wait_at') :: c_group_wait
  procedure(takes_handle_at), bind(c, name='qs_group_cancel_at') :: c_group_cancel
  procedure(like_fill), bind(c, name='qs_fill_at') :: c_fill
  procedure(like_copy), bind(c, name='qs_copy_at') :: c_copy
  procedure(like_copy), bind(c, name='qs_potrs_at') :: c_potrs
  procedure(like_copy), bind(c, name='qs_posv_at') :: c_posv
  procedure(like_copy), bind(c, name='qs_getrs_at') :: c_getrs
  procedure(like_add), bind(c, name='qs_add_at') :: c_add
  procedure(like_gemm), bind(c, name='qs_gemm_at') :: c_gemm
  procedure(like_gemm), bind(c, name='qs_symm_at') :: c_symm
  procedure(like_gemm), bind(c, name='qs_hemm_at') :: c_hemm
  procedure(like_gemm), bind(c, name='qs_syr2k_at') :: c_syr2k
  procedure(like_gemm), bind(c, name='qs_her2k_at') :: c_her2k
  procedure(like_syrk), bind(c, name='qs_syrk_at') :: c_syrk
  procedure(like_syrk), bind(c, name='qs_herk_at') :: c_herk
  procedure(like_trmm), bind(c, name='qs_trmm_at') :: c_trmm
  procedure(like_trmm), bind(c, name='qs_trsm_at') :: c_trsm
  procedure(like_potrf), bind(c, name='qs_potrf_at') :: c_potrf
  procedure(like_potrf), bind(c, name='qs_potri_at') :: c_potri
  procedure(like_potrf), bind(c, name='qs_lauum_at') :: c_lauum
  procedure(like_trtri), bind(c, name='qs_trtri_at') :: c_trtri
  procedure(like_getrf), bind(c, name='qs_getrf_at') :: c_getrf
  procedure(like_getrf), bind(c, name='qs_getri_at') :: c_getri
  procedure(like_getrf), bind(c, name='qs_geqrf_at') :: c_geqrf
  procedure(like_gesv), bind(c, name='qs_gesv_at') :: c_gesv
  procedure(like_gesv), bind(c, name='qs_ungqr_at') :: c_ungqr
  procedure(like_unmqr), bind(c, name='qs_unmqr_at') :: c_unmqr
  procedure(like_gels), bind(c, name='qs_gels_at') :: c_gels
  procedure(like_gels), bind(c, name='qs_heev_at') :: c_heev
  procedure(like_hegv), bind(c, name='qs_hegv_at') :: c_hegv
  procedure(like_gesvd), bind(c, name='qs_gesvd_at') :: c_gesvd

contains

  ! In a file that is preprocessed: `at=qs_at(__FILE__, __LINE__)`.
  recursive type(qs_place) function qs_at(file, line)
    character(*), intent(in) :: file
    integer, intent(in) :: line
    qs_at = qs_place(lasting(file), line)
  end function

  recursive function qs_message() result(text)
    character(:), allocatable :: text
    call get_message(text)
  end function

  recursive integer(c_int) function qs_fail(message)
    character(*), intent(in) :: message
    qs_fail = c_fail(trim(message)//c_null_char)
  end function

  recursive subroutine qs_runtime_create(rt, threads, devices, trace, cluster, status, at)
    type(qs_runtime), intent(out) :: rt
    integer, intent(in), optional :: threads
    character(*), intent(in), optional :: devices, trace
    type(qs_cluster), intent(in), optional :: cluster
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    type(c_options) :: options
    options%threads = given(threads, 0)
    if (present(devices)) options%devices = lasting(devices)
    if (present(trace)) options%trace = lasting(trace)
    if (present(cluster)) options%cluster = cluster
    call check(c_runtime_create(file_of(at), line_of(at), options, rt%id), status, at)
  end subroutine

  recursive subroutine qs_runtime_size(rt, threads, rank, ranks, status)
    type(qs_runtime), intent(in) :: rt
    integer, intent(out), optional :: threads, rank, ranks, status
    integer(c_int) :: found(3)
    found = 0
    call check(c_runtime_size(rt%id, found(1), found(2), found(3)), status)
    if (present(threads)) threads = found(1)
    if (present(rank)) rank = found(2)
    if (present(ranks)) ranks = found(3)
  end subroutine

  recursive subroutine qs_runtime_gpus(rt, count, status)
    type(qs_runtime), intent(in) :: rt
    integer(c_int), intent(out) :: count
    integer, intent(out), optional :: status
    call check(c_runtime_gpus(rt%id, count), status)
  end subroutine

  recursive subroutine qs_data_create(rt, type, rows, columns, x, owner, status, at)
    type(qs_runtime), intent(in) :: rt
    integer, intent(in) :: type, rows, columns
    type(qs_data), intent(out) :: x
    integer, intent(in), optional :: owner
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call check(c_data_create(file_of(at), line_of(at), rt%id, type, wide(rows), wide(columns), &
        given(owner, no_owner), x%id), status, at)
  end subroutine

  recursive subroutine lend_data(rt, array, x, owner, status, at)
    type(qs_runtime), intent(in) :: rt
    type(qs_data), intent(out) :: x
    integer, intent(in), optional :: owner
    type(qs_view), intent(in) :: array
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    if (.not. is_usable(array, status, at)) return
    call check(c_data_borrow(file_of(at), line_of(at), rt%id, array%type, array%first, &
        array%rows, array%columns, array%ld, given(owner, no_owner), x%id), status, at)
  end subroutine

  recursive subroutine data_byte_vector(rt, array, x, owner, status, at)
    type(qs_runtime), intent(in) :: rt
    type(qs_data), intent(out) :: x
    integer, intent(in), optional :: owner
    integer(c_int8_t), pointer, intent(in) :: array(:)
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call lend_data(rt, view_of(array), x, owner, status, at)
  end subroutine

  recursive subroutine data_byte_block(rt, array, x, owner, status, at)
    type(qs_runtime), intent(in) :: rt
    type(qs_data), intent(out) :: x
    integer, intent(in), optional :: owner
    integer(c_int8_t), pointer, intent(in) :: array(:,:)
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call lend_data(rt, view_of(array), x, owner, status, at)
  end subroutine

  recursive subroutine data_int32_vector(rt, array, x, owner, status, at)
    type(qs_runtime), intent(in) :: rt
    type(qs_data), intent(out) :: x
    integer, intent(in), optional :: owner
    integer(c_int32_t), pointer, intent(in) :: array(:)
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call lend_data(rt, view_of(array), x, owner, status, at)
  end subroutine

  recursive subroutine data_int32_block(rt, array, x, owner, status, at)
    type(qs_runtime), intent(in) :: rt
    type(qs_data), intent(out) :: x
    integer, intent(in), optional :: owner
    integer(c_int32_t), pointer, intent(in) :: array(:,:)
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call lend_data(rt, view_of(array), x, owner, status, at)
  end subroutine

  recursive subroutine data_int64_vector(rt, array, x, owner, status, at)
    type(qs_runtime), intent(in) :: rt
    type(qs_data), intent(out) :: x
    integer, intent(in), optional :: owner
    integer(c_int64_t), pointer, intent(in) :: array(:)
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call lend_data(rt, view_of(array), x, owner, status, at)
  end subroutine

  recursive subroutine data_int64_block(rt, array, x, owner, status, at)
    type(qs_runtime), intent(in) :: rt
    type(qs_data), intent(out) :: x
    integer, intent(in), optional :: owner
    integer(c_int64_t), pointer, intent(in) :: array(:,:)
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call lend_data(rt, view_of(array), x, owner, status, at)
  end subroutine

  recursive subroutine data_float_vector(rt, array, x, owner, status, at)
    type(qs_runtime), intent(in) :: rt
    type(qs_data), intent(out) :: x
    integer, intent(in), optional :: owner
    real(c_float), pointer, intent(in) :: array(:)
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call lend_data(rt, view_of(array), x, owner, status, at)
  end subroutine

  recursive subroutine data_float_block(rt, array, x, owner, status, at)
    type(qs_runtime), intent(in) :: rt
    type(qs_data), intent(out) :: x
    integer, intent(in), optional :: owner
    real(c_float), pointer, intent(in) :: array(:,:)
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call lend_data(rt, view_of(array), x, owner, status, at)
  end subroutine

  recursive subroutine data_double_vector(rt, array, x, owner, status, at)
    type(qs_runtime), intent(in) :: rt
    type(qs_data), intent(out) :: x
    integer, intent(in), optional :: owner
    real(c_double), pointer, intent(in) :: array(:)
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call lend_data(rt, view_of(array), x, owner, status, at)
  end subroutine

  recursive subroutine data_double_block(rt, array, x, owner, status, at)
    type(qs_runtime), intent(in) :: rt
    type(qs_data), intent(out) :: x
    integer, intent(in), optional :: owner
    real(c_double), pointer, intent(in) :: array(:,:)
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call lend_data(rt, view_of(array), x, owner, status, at)
  end subroutine

  recursive subroutine data_complex_float_vector(rt, array, x, owner, status, at)
    type(qs_runtime), intent(in) :: rt
    type(qs_data), intent(out) :: x
    integer, intent(in), optional :: owner
    complex(c_float_complex), pointer, intent(in) :: array(:)
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call lend_data(rt, view_of(array), x, owner, status, at)
  end subroutine

  recursive subroutine data_complex_float_block(rt, array, x, owner, status, at)
    type(qs_runtime), intent(in) :: rt
    type(qs_data), intent(out) :: x
    integer, intent(in), optional :: owner
    complex(c_float_complex), pointer, intent(in) :: array(:,:)
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call lend_data(rt, view_of(array), x, owner, status, at)
  end subroutine

  recursive subroutine data_complex_double_vector(rt, array, x, owner, status, at)
    type(qs_runtime), intent(in) :: rt
    type(qs_data), intent(out) :: x
    integer, intent(in), optional :: owner
    complex(c_double_complex), pointer, intent(in) :: array(:)
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call lend_data(rt, view_of(array), x, owner, status, at)
  end subroutine

  recursive subroutine data_complex_double_block(rt, array, x, owner, status, at)
    type(qs_runtime), intent(in) :: rt
    type(qs_data), intent(out) :: x
    integer, intent(in), optional :: owner
    complex(c_double_complex), pointer, intent(in) :: array(:,:)
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call lend_data(rt, view_of(array), x, owner, status, at)
  end subroutine

  recursive subroutine data_part(whole, row, column, rows, columns, part, status, at)
    type(qs_data), intent(in) :: whole
    integer, intent(in) :: row, column, rows, columns
    type(qs_data), intent(out) :: part
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call check(c_data_part(file_of(at), line_of(at), whole%id, wide(row - 1), wide(column - 1), &
        wide(rows), wide(columns), part%id), status, at)
  end subroutine

  recursive subroutine matrix_part(whole, row, column, rows, columns, part, status, at)
    type(qs_matrix), intent(in) :: whole
    integer, intent(in) :: row, column, rows, columns
    type(qs_matrix), intent(out) :: part
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call check(c_matrix_part(file_of(at), line_of(at), whole%id, wide(row - 1), &
        wide(column - 1), wide(rows), wide(columns), part%id), status, at)
  end subroutine

  recursive subroutine qs_data_name(x, name, status)
    type(qs_data), intent(in) :: x
    character(*), intent(in) :: name
    integer, intent(out), optional :: status
    call check(c_data_name(x%id, trim(name)//c_null_char), status)
  end subroutine

  recursive subroutine qs_acquire(rt, mode, x, view, hold, status, at)
    type(qs_runtime), intent(in) :: rt
    integer, intent(in) :: mode
    type(qs_data), intent(in) :: x
    type(qs_view), intent(out) :: view
    type(qs_hold), intent(out) :: hold
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call check(c_acquire(file_of(at), line_of(at), rt%id, mode, x%id, view, hold%id), status, at)
  end subroutine

  ! `value` is a scalar of any type, whose bytes are copied for the body.
  recursive subroutine qs_submit(rt, cpu, accesses, value, name, cuda, after, group, device, &
      flops, priority, rank, flags, done, status, at)
    type(qs_runtime), intent(in) :: rt
    procedure(qs_cpu_body), optional :: cpu
    type(qs_access), intent(in), optional, contiguous, target :: accesses(:)
    class(*), intent(in), optional :: value
    character(*), intent(in), optional :: name, device
    procedure(qs_cuda_body), optional :: cuda
    type(qs_event), intent(in), optional, contiguous, target :: after(:)
    type(qs_group), intent(in), optional :: group
    real(c_double), intent(in), optional :: flops
    integer, intent(in), optional :: priority, rank, flags
    type(qs_event), intent(out), optional, target :: done
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    type(c_task) :: task
    integer(c_int8_t), allocatable, target :: bytes(:)
    character(kind=c_char, len=256), target :: label
    if (present(cpu)) task%cpu = c_funloc(cpu)
    if (present(cuda)) task%cuda = c_funloc(cuda)
    if (present(accesses)) task%access_count = size(accesses)
    if (task%access_count > 0) task%accesses = c_loc(accesses)
    if (present(after)) task%after_count = size(after)
    if (task%after_count > 0) task%after = c_loc(after)
    if (present(value)) then
      bytes = transfer(value, [0_c_int8_t])
      task%value = c_loc(bytes)
      task%value_size = size(bytes)
    end if
    if (present(name)) then
      label = name(:min(len_trim(name), len(label) - 1))//c_null_char
      task%name = c_loc(label)
    end if
    if (present(group)) then
      if (.not. is_given(group%id, status, at)) return
      task%group = group%id
    end if
    if (present(device)) task%device = lasting(device)
    if (present(flops)) task%flops = flops
    task%priority = given(priority, 0)
    task%rank = given(rank, 0)
    task%flags = ior(given(flags, 0), merge(on_rank, 0, present(rank)))
    call check(c_submit(file_of(at), line_of(at), rt%id, task, place_for(done)), status, at)
  end subroutine

  recursive subroutine wait_for_runtime(handle, seconds, status, at)
    type(qs_runtime), intent(in) :: handle
    real(c_double), intent(in), optional :: seconds
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    if (present(seconds)) then
      call check(c_wait_for(file_of(at), line_of(at), handle%id, seconds), status, at)
    else
      call check(c_wait(file_of(at), line_of(at), handle%id), status, at)
    end if
  end subroutine

  recursive subroutine wait_for_event(handle, seconds, status, at)
    type(qs_event), intent(in) :: handle
    real(c_double), intent(in), optional :: seconds
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    if (present(seconds)) then
      call check(c_event_wait_for(file_of(at), line_of(at), handle%id, seconds), status, at)
    else
      call check(c_event_wait(file_of(at), line_of(at), handle%id), status, at)
    end if
  end subroutine

  recursive subroutine wait_for_group(handle, status, at)
    type(qs_group), intent(in) :: handle
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call check(c_group_wait(file_of(at), line_of(at), handle%id), status, at)
  end subroutine

  recursive subroutine qs_group_create(rt, group, status, at)
    type(qs_runtime), intent(in) :: rt
    type(qs_group), intent(out) :: group
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call check(c_group_create(file_of(at), line_of(at), rt%id, group%id), status, at)
  end subroutine

  recursive subroutine qs_group_cancel(group, status, at)
    type(qs_group), intent(in) :: group
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call check(c_group_cancel(file_of(at), line_of(at), group%id), status, at)
  end subroutine

  recursive subroutine qs_promise_create(rt, promise, done, status, at)
    type(qs_runtime), intent(in) :: rt
    type(qs_promise), intent(out) :: promise
    type(qs_event), intent(out) :: done
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call check(c_promise_create(file_of(at), line_of(at), rt%id, promise%id, done%id), status, at)
  end subroutine

  recursive subroutine qs_promise_complete(promise, status)
    type(qs_promise), intent(in) :: promise
    integer, intent(out), optional :: status
    call check(c_promise_complete(promise%id), status)
  end subroutine

  recursive subroutine qs_record(rt, submit_tasks, argument, graph, status, at)
    type(qs_runtime), intent(in) :: rt
    procedure(qs_recording) :: submit_tasks
    type(c_ptr), intent(in) :: argument
    type(qs_graph), intent(out) :: graph
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call check(c_record(file_of(at), line_of(at), rt%id, c_funloc(submit_tasks), argument, &
        graph%id), status, at)
  end subroutine

  recursive subroutine qs_graph_submit(graph, done, status, at)
    type(qs_graph), intent(in) :: graph
    type(qs_event), intent(out), optional, target :: done
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call check(c_graph_submit(file_of(at), line_of(at), graph%id, place_for(done)), status, at)
  end subroutine

  recursive subroutine qs_release(hold, status)
    type(qs_hold), intent(in) :: hold
    integer, intent(out), optional :: status
    call check(c_release(hold%id), status)
  end subroutine

  recursive subroutine destroy_runtime(handle, status)
    type(qs_runtime), intent(in) :: handle
    integer, intent(out), optional :: status
    call check(c_runtime_destroy(handle%id), status)
  end subroutine

  recursive subroutine destroy_data(handle, status, at)
    type(qs_data), intent(in) :: handle
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call check(c_data_destroy(file_of(at), line_of(at), handle%id), status, at)
  end subroutine

  recursive subroutine destroy_event(handle, status)
    type(qs_event), intent(in) :: handle
    integer, intent(out), optional :: status
    call check(c_event_destroy(handle%id), status)
  end subroutine

  recursive subroutine destroy_group(handle, status)
    type(qs_group), intent(in) :: handle
    integer, intent(out), optional :: status
    call check(c_group_destroy(handle%id), status)
  end subroutine

  recursive subroutine destroy_promise(handle, status)
    type(qs_promise), intent(in) :: handle
    integer, intent(out), optional :: status
    call check(c_promise_destroy(handle%id), status)
  end subroutine

  recursive subroutine destroy_graph(handle, status)
    type(qs_graph), intent(in) :: handle
    integer, intent(out), optional :: status
    call check(c_graph_destroy(handle%id), status)
  end subroutine

  recursive subroutine destroy_grid(handle, status)
    type(qs_grid), intent(in) :: handle
    integer, intent(out), optional :: status
    call check(c_grid_destroy(handle%id), status)
  end subroutine

  recursive subroutine destroy_matrix(handle, status, at)
    type(qs_matrix), intent(in) :: handle
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call check(c_matrix_destroy(file_of(at), line_of(at), handle%id), status, at)
  end subroutine

  recursive subroutine qs_grid_create(rt, grid, rows, order, status, at)
    type(qs_runtime), intent(in) :: rt
    type(qs_grid), intent(out) :: grid
    integer, intent(in), optional :: rows
    character, intent(in), optional :: order
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    character :: letter
    letter = 'R'
    if (present(order)) letter = order
    call check(c_grid_create(file_of(at), line_of(at), rt%id, given(rows, 0), code(letter), &
        grid%id), status, at)
  end subroutine

  ! The row and the column are counted from 0, as in BLACS.
  recursive subroutine qs_grid_place(grid, rows, columns, row, column, status)
    type(qs_grid), intent(in) :: grid
    integer(c_int), intent(out) :: rows, columns, row, column
    integer, intent(out), optional :: status
    call check(c_grid_place(grid%id, rows, columns, row, column), status)
  end subroutine

  recursive subroutine qs_grid_share(grid, rows, columns, block_height, block_width, local_rows, &
      local_columns, status)
    type(qs_grid), intent(in) :: grid
    integer, intent(in) :: rows, columns, block_height, block_width
    integer, intent(out) :: local_rows, local_columns
    integer, intent(out), optional :: status
    integer(c_size_t) :: found(2)
    found = 0
    call check(c_grid_share(grid%id, wide(rows), wide(columns), wide(block_height), &
        wide(block_width), found(1), found(2)), status)
    local_rows = int(found(1))
    local_columns = int(found(2))
  end subroutine

  recursive subroutine qs_matrix_create(rt, type, rows, columns, a, tile, grid, status, at)
    type(qs_runtime), intent(in) :: rt
    integer, intent(in) :: type, rows, columns
    type(qs_matrix), intent(out) :: a
    integer, intent(in), optional :: tile
    type(qs_grid), intent(in), optional :: grid
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    type(c_ptr) :: ranks
    ranks = c_null_ptr
    if (present(grid)) then
      if (.not. is_given(grid%id, status, at)) return
      ranks = grid%id
    end if
    call check(c_matrix_create(file_of(at), line_of(at), rt%id, ranks, type, wide(rows), &
        wide(columns), wide(given(tile, 0)), a%id), status, at)
  end subroutine

  recursive subroutine lend_matrix(rt, array, a, tile, status, at)
    type(qs_runtime), intent(in) :: rt
    type(qs_matrix), intent(out) :: a
    integer, intent(in), optional :: tile
    type(qs_view), intent(in) :: array
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    if (.not. is_usable(array, status, at)) return
    call check(c_matrix_borrow(file_of(at), line_of(at), rt%id, array%type, array%first, &
        array%rows, array%columns, array%ld, wide(given(tile, 0)), a%id), status, at)
  end subroutine

  recursive subroutine matrix_float_vector(rt, array, a, tile, status, at)
    type(qs_runtime), intent(in) :: rt
    type(qs_matrix), intent(out) :: a
    integer, intent(in), optional :: tile
    real(c_float), pointer, intent(in) :: array(:)
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call lend_matrix(rt, view_of(array), a, tile, status, at)
  end subroutine

  recursive subroutine matrix_float_block(rt, array, a, tile, status, at)
    type(qs_runtime), intent(in) :: rt
    type(qs_matrix), intent(out) :: a
    integer, intent(in), optional :: tile
    real(c_float), pointer, intent(in) :: array(:,:)
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call lend_matrix(rt, view_of(array), a, tile, status, at)
  end subroutine

  recursive subroutine matrix_double_vector(rt, array, a, tile, status, at)
    type(qs_runtime), intent(in) :: rt
    type(qs_matrix), intent(out) :: a
    integer, intent(in), optional :: tile
    real(c_double), pointer, intent(in) :: array(:)
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call lend_matrix(rt, view_of(array), a, tile, status, at)
  end subroutine

  recursive subroutine matrix_double_block(rt, array, a, tile, status, at)
    type(qs_runtime), intent(in) :: rt
    type(qs_matrix), intent(out) :: a
    integer, intent(in), optional :: tile
    real(c_double), pointer, intent(in) :: array(:,:)
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call lend_matrix(rt, view_of(array), a, tile, status, at)
  end subroutine

  recursive subroutine matrix_complex_float_vector(rt, array, a, tile, status, at)
    type(qs_runtime), intent(in) :: rt
    type(qs_matrix), intent(out) :: a
    integer, intent(in), optional :: tile
    complex(c_float_complex), pointer, intent(in) :: array(:)
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call lend_matrix(rt, view_of(array), a, tile, status, at)
  end subroutine

  recursive subroutine matrix_complex_float_block(rt, array, a, tile, status, at)
    type(qs_runtime), intent(in) :: rt
    type(qs_matrix), intent(out) :: a
    integer, intent(in), optional :: tile
    complex(c_float_complex), pointer, intent(in) :: array(:,:)
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call lend_matrix(rt, view_of(array), a, tile, status, at)
  end subroutine

  recursive subroutine matrix_complex_double_vector(rt, array, a, tile, status, at)
    type(qs_runtime), intent(in) :: rt
    type(qs_matrix), intent(out) :: a
    integer, intent(in), optional :: tile
    complex(c_double_complex), pointer, intent(in) :: array(:)
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call lend_matrix(rt, view_of(array), a, tile, status, at)
  end subroutine

  recursive subroutine matrix_complex_double_block(rt, array, a, tile, status, at)
    type(qs_runtime), intent(in) :: rt
    type(qs_matrix), intent(out) :: a
    integer, intent(in), optional :: tile
    complex(c_double_complex), pointer, intent(in) :: array(:,:)
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call lend_matrix(rt, view_of(array), a, tile, status, at)
  end subroutine

  recursive subroutine lend_share(rt, grid, rows, columns, block_height, block_width, array, a, &
      status, at)
    type(qs_runtime), intent(in) :: rt
    type(qs_grid), intent(in) :: grid
    integer, intent(in) :: rows, columns, block_height, block_width
    type(qs_matrix), intent(out) :: a
    type(qs_view), intent(in) :: array
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    if (.not. is_usable(array, status, at)) return
    call check(c_matrix_borrow_share(file_of(at), line_of(at), rt%id, grid%id, wide(rows), &
        wide(columns), wide(block_height), wide(block_width), array, a%id), status, at)
  end subroutine

  recursive subroutine share_float_block(rt, grid, rows, columns, block_height, block_width, &
      array, a, status, at)
    type(qs_runtime), intent(in) :: rt
    type(qs_grid), intent(in) :: grid
    integer, intent(in) :: rows, columns, block_height, block_width
    type(qs_matrix), intent(out) :: a
    real(c_float), pointer, intent(in) :: array(:,:)
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call lend_share(rt, grid, rows, columns, block_height, block_width, view_of(array), a, &
        status, at)
  end subroutine

  recursive subroutine share_double_block(rt, grid, rows, columns, block_height, block_width, &
      array, a, status, at)
    type(qs_runtime), intent(in) :: rt
    type(qs_grid), intent(in) :: grid
    integer, intent(in) :: rows, columns, block_height, block_width
    type(qs_matrix), intent(out) :: a
    real(c_double), pointer, intent(in) :: array(:,:)
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call lend_share(rt, grid, rows, columns, block_height, block_width, view_of(array), a, &
        status, at)
  end subroutine

  recursive subroutine share_complex_float_block(rt, grid, rows, columns, block_height, &
      block_width, array, a, status, at)
    type(qs_runtime), intent(in) :: rt
    type(qs_grid), intent(in) :: grid
    integer, intent(in) :: rows, columns, block_height, block_width
    type(qs_matrix), intent(out) :: a
    complex(c_float_complex), pointer, intent(in) :: array(:,:)
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call lend_share(rt, grid, rows, columns, block_height, block_width, view_of(array), a, &
        status, at)
  end subroutine

  recursive subroutine share_complex_double_block(rt, grid, rows, columns, block_height, &
      block_width, array, a, status, at)
    type(qs_runtime), intent(in) :: rt
    type(qs_grid), intent(in) :: grid
    integer, intent(in) :: rows, columns, block_height, block_width
    type(qs_matrix), intent(out) :: a
    complex(c_double_complex), pointer, intent(in) :: array(:,:)
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call lend_share(rt, grid, rows, columns, block_height, block_width, view_of(array), a, &
        status, at)
  end subroutine

  recursive subroutine qs_matrix_tiles(a, down, across, status)
    type(qs_matrix), intent(in) :: a
    integer, intent(out) :: down, across
    integer, intent(out), optional :: status
    integer(c_size_t) :: found(2)
    found = 0
    call check(c_matrix_tiles(a%id, found(1), found(2)), status)
    down = int(found(1))
    across = int(found(2))
  end subroutine

  recursive subroutine qs_matrix_tile(a, i, j, x, status)
    type(qs_matrix), intent(in) :: a
    integer, intent(in) :: i, j
    type(qs_data), intent(out) :: x
    integer, intent(out), optional :: status
    call check(c_matrix_tile(a%id, wide(i - 1), wide(j - 1), x%id), status)
  end subroutine

  recursive subroutine qs_matrix_pivots(rt, factors, ipiv, status, at)
    type(qs_runtime), intent(in) :: rt
    type(qs_matrix), intent(in) :: factors
    integer(c_int), intent(inout), contiguous, target :: ipiv(:)
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call check(c_matrix_pivots(file_of(at), line_of(at), rt%id, factors%id, c_loc(ipiv), &
        wide(size(ipiv))), status, at)
  end subroutine

  recursive subroutine scatter(rt, array, root, a, status, at)
    type(qs_runtime), intent(in) :: rt
    integer, intent(in) :: root
    type(qs_matrix), intent(in) :: a
    type(qs_view), intent(in) :: array
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    if (.not. is_usable(array, status, at)) return
    call check(c_scatter(file_of(at), line_of(at), rt%id, array, root, a%id), status, at)
  end subroutine

  recursive subroutine scatter_float_block(rt, array, root, a, status, at)
    type(qs_runtime), intent(in) :: rt
    integer, intent(in) :: root
    type(qs_matrix), intent(in) :: a
    real(c_float), pointer, intent(in) :: array(:,:)
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call scatter(rt, view_of(array), root, a, status, at)
  end subroutine

  recursive subroutine scatter_double_block(rt, array, root, a, status, at)
    type(qs_runtime), intent(in) :: rt
    integer, intent(in) :: root
    type(qs_matrix), intent(in) :: a
    real(c_double), pointer, intent(in) :: array(:,:)
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call scatter(rt, view_of(array), root, a, status, at)
  end subroutine

  recursive subroutine scatter_complex_float_block(rt, array, root, a, status, at)
    type(qs_runtime), intent(in) :: rt
    integer, intent(in) :: root
    type(qs_matrix), intent(in) :: a
    complex(c_float_complex), pointer, intent(in) :: array(:,:)
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call scatter(rt, view_of(array), root, a, status, at)
  end subroutine

  recursive subroutine scatter_complex_double_block(rt, array, root, a, status, at)
    type(qs_runtime), intent(in) :: rt
    integer, intent(in) :: root
    type(qs_matrix), intent(in) :: a
    complex(c_double_complex), pointer, intent(in) :: array(:,:)
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call scatter(rt, view_of(array), root, a, status, at)
  end subroutine

  recursive subroutine gather(rt, a, array, root, status, at)
    type(qs_runtime), intent(in) :: rt
    integer, intent(in) :: root
    type(qs_matrix), intent(in) :: a
    type(qs_view), intent(in) :: array
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    if (.not. is_usable(array, status, at)) return
    call check(c_gather(file_of(at), line_of(at), rt%id, a%id, array, root), status, at)
  end subroutine

  recursive subroutine gather_float_block(rt, a, array, root, status, at)
    type(qs_runtime), intent(in) :: rt
    integer, intent(in) :: root
    type(qs_matrix), intent(in) :: a
    real(c_float), pointer, intent(in) :: array(:,:)
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call gather(rt, a, view_of(array), root, status, at)
  end subroutine

  recursive subroutine gather_double_block(rt, a, array, root, status, at)
    type(qs_runtime), intent(in) :: rt
    integer, intent(in) :: root
    type(qs_matrix), intent(in) :: a
    real(c_double), pointer, intent(in) :: array(:,:)
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call gather(rt, a, view_of(array), root, status, at)
  end subroutine

  recursive subroutine gather_complex_float_block(rt, a, array, root, status, at)
    type(qs_runtime), intent(in) :: rt
    integer, intent(in) :: root
    type(qs_matrix), intent(in) :: a
    complex(c_float_complex), pointer, intent(in) :: array(:,:)
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call gather(rt, a, view_of(array), root, status, at)
  end subroutine

  recursive subroutine gather_complex_double_block(rt, a, array, root, status, at)
    type(qs_runtime), intent(in) :: rt
    integer, intent(in) :: root
    type(qs_matrix), intent(in) :: a
    complex(c_double_complex), pointer, intent(in) :: array(:,:)
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call gather(rt, a, view_of(array), root, status, at)
  end subroutine

  recursive subroutine qs_fill(rt, value, a, done, status, at)
    type(qs_runtime), intent(in) :: rt
    class(*), intent(in) :: value
    type(qs_matrix), intent(in) :: a
    type(qs_event), intent(out), optional, target :: done
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call check(c_fill(file_of(at), line_of(at), rt%id, scalar(value), a%id, place_for(done)), &
        status, at)
  end subroutine

  recursive subroutine qs_copy(rt, trans, a, b, done, status, at)
    type(qs_runtime), intent(in) :: rt
    character, intent(in) :: trans
    type(qs_matrix), intent(in) :: a, b
    type(qs_event), intent(out), optional, target :: done
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call check(c_copy(file_of(at), line_of(at), rt%id, code(trans), a%id, b%id, &
        place_for(done)), status, at)
  end subroutine

  recursive subroutine qs_add(rt, trans, alpha, a, beta, b, done, status, at)
    type(qs_runtime), intent(in) :: rt
    character, intent(in) :: trans
    class(*), intent(in) :: alpha, beta
    type(qs_matrix), intent(in) :: a, b
    type(qs_event), intent(out), optional, target :: done
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call check(c_add(file_of(at), line_of(at), rt%id, code(trans), scalar(alpha), a%id, &
        scalar(beta), b%id, place_for(done)), status, at)
  end subroutine

  recursive subroutine qs_gemm(rt, trans_a, trans_b, alpha, a, b, beta, c, done, status, at)
    type(qs_runtime), intent(in) :: rt
    character, intent(in) :: trans_a, trans_b
    class(*), intent(in) :: alpha, beta
    type(qs_matrix), intent(in) :: a, b, c
    type(qs_event), intent(out), optional, target :: done
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call check(c_gemm(file_of(at), line_of(at), rt%id, code(trans_a), code(trans_b), &
        scalar(alpha), a%id, b%id, scalar(beta), c%id, place_for(done)), status, at)
  end subroutine

  recursive subroutine qs_symm(rt, side, uplo, alpha, a, b, beta, c, done, status, at)
    type(qs_runtime), intent(in) :: rt
    character, intent(in) :: side, uplo
    class(*), intent(in) :: alpha, beta
    type(qs_matrix), intent(in) :: a, b, c
    type(qs_event), intent(out), optional, target :: done
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call check(c_symm(file_of(at), line_of(at), rt%id, code(side), code(uplo), scalar(alpha), &
        a%id, b%id, scalar(beta), c%id, place_for(done)), status, at)
  end subroutine

  recursive subroutine qs_hemm(rt, side, uplo, alpha, a, b, beta, c, done, status, at)
    type(qs_runtime), intent(in) :: rt
    character, intent(in) :: side, uplo
    class(*), intent(in) :: alpha, beta
    type(qs_matrix), intent(in) :: a, b, c
    type(qs_event), intent(out), optional, target :: done
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call check(c_hemm(file_of(at), line_of(at), rt%id, code(side), code(uplo), scalar(alpha), &
        a%id, b%id, scalar(beta), c%id, place_for(done)), status, at)
  end subroutine

  recursive subroutine qs_syrk(rt, uplo, trans, alpha, a, beta, c, done, status, at)
    type(qs_runtime), intent(in) :: rt
    character, intent(in) :: uplo, trans
    class(*), intent(in) :: alpha, beta
    type(qs_matrix), intent(in) :: a, c
    type(qs_event), intent(out), optional, target :: done
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call check(c_syrk(file_of(at), line_of(at), rt%id, code(uplo), code(trans), scalar(alpha), &
        a%id, scalar(beta), c%id, place_for(done)), status, at)
  end subroutine

  recursive subroutine qs_herk(rt, uplo, trans, alpha, a, beta, c, done, status, at)
    type(qs_runtime), intent(in) :: rt
    character, intent(in) :: uplo, trans
    class(*), intent(in) :: alpha, beta
    type(qs_matrix), intent(in) :: a, c
    type(qs_event), intent(out), optional, target :: done
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call check(c_herk(file_of(at), line_of(at), rt%id, code(uplo), code(trans), scalar(alpha), &
        a%id, scalar(beta), c%id, place_for(done)), status, at)
  end subroutine

  recursive subroutine qs_syr2k(rt, uplo, trans, alpha, a, b, beta, c, done, status, at)
    type(qs_runtime), intent(in) :: rt
    character, intent(in) :: uplo, trans
    class(*), intent(in) :: alpha, beta
    type(qs_matrix), intent(in) :: a, b, c
    type(qs_event), intent(out), optional, target :: done
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call check(c_syr2k(file_of(at), line_of(at), rt%id, code(uplo), code(trans), scalar(alpha), &
        a%id, b%id, scalar(beta), c%id, place_for(done)), status, at)
  end subroutine

  recursive subroutine qs_her2k(rt, uplo, trans, alpha, a, b, beta, c, done, status, at)
    type(qs_runtime), intent(in) :: rt
    character, intent(in) :: uplo, trans
    class(*), intent(in) :: alpha, beta
    type(qs_matrix), intent(in) :: a, b, c
    type(qs_event), intent(out), optional, target :: done
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call check(c_her2k(file_of(at), line_of(at), rt%id, code(uplo), code(trans), scalar(alpha), &
        a%id, b%id, scalar(beta), c%id, place_for(done)), status, at)
  end subroutine

  recursive subroutine qs_trmm(rt, side, uplo, trans, diag, alpha, a, b, done, status, at)
    type(qs_runtime), intent(in) :: rt
    character, intent(in) :: side, uplo, trans, diag
    class(*), intent(in) :: alpha
    type(qs_matrix), intent(in) :: a, b
    type(qs_event), intent(out), optional, target :: done
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call check(c_trmm(file_of(at), line_of(at), rt%id, code(side), code(uplo), code(trans), &
        code(diag), scalar(alpha), a%id, b%id, place_for(done)), status, at)
  end subroutine

  recursive subroutine qs_trsm(rt, side, uplo, trans, diag, alpha, a, b, done, status, at)
    type(qs_runtime), intent(in) :: rt
    character, intent(in) :: side, uplo, trans, diag
    class(*), intent(in) :: alpha
    type(qs_matrix), intent(in) :: a, b
    type(qs_event), intent(out), optional, target :: done
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call check(c_trsm(file_of(at), line_of(at), rt%id, code(side), code(uplo), code(trans), &
        code(diag), scalar(alpha), a%id, b%id, place_for(done)), status, at)
  end subroutine

  recursive subroutine qs_potrf(rt, uplo, a, done, status, at)
    type(qs_runtime), intent(in) :: rt
    character, intent(in) :: uplo
    type(qs_matrix), intent(in) :: a
    type(qs_event), intent(out), optional, target :: done
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call check(c_potrf(file_of(at), line_of(at), rt%id, code(uplo), a%id, place_for(done)), &
        status, at)
  end subroutine

  recursive subroutine qs_potrs(rt, uplo, a, b, done, status, at)
    type(qs_runtime), intent(in) :: rt
    character, intent(in) :: uplo
    type(qs_matrix), intent(in) :: a, b
    type(qs_event), intent(out), optional, target :: done
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call check(c_potrs(file_of(at), line_of(at), rt%id, code(uplo), a%id, b%id, &
        place_for(done)), status, at)
  end subroutine

  recursive subroutine qs_posv(rt, uplo, a, b, done, status, at)
    type(qs_runtime), intent(in) :: rt
    character, intent(in) :: uplo
    type(qs_matrix), intent(in) :: a, b
    type(qs_event), intent(out), optional, target :: done
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call check(c_posv(file_of(at), line_of(at), rt%id, code(uplo), a%id, b%id, place_for(done)), &
        status, at)
  end subroutine

  recursive subroutine qs_potri(rt, uplo, a, done, status, at)
    type(qs_runtime), intent(in) :: rt
    character, intent(in) :: uplo
    type(qs_matrix), intent(in) :: a
    type(qs_event), intent(out), optional, target :: done
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call check(c_potri(file_of(at), line_of(at), rt%id, code(uplo), a%id, place_for(done)), &
        status, at)
  end subroutine

  recursive subroutine qs_trtri(rt, uplo, diag, a, done, status, at)
    type(qs_runtime), intent(in) :: rt
    character, intent(in) :: uplo, diag
    type(qs_matrix), intent(in) :: a
    type(qs_event), intent(out), optional, target :: done
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call check(c_trtri(file_of(at), line_of(at), rt%id, code(uplo), code(diag), a%id, &
        place_for(done)), status, at)
  end subroutine

  recursive subroutine qs_lauum(rt, uplo, a, done, status, at)
    type(qs_runtime), intent(in) :: rt
    character, intent(in) :: uplo
    type(qs_matrix), intent(in) :: a
    type(qs_event), intent(out), optional, target :: done
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call check(c_lauum(file_of(at), line_of(at), rt%id, code(uplo), a%id, place_for(done)), &
        status, at)
  end subroutine

  recursive subroutine qs_getrf(rt, a, done, status, at)
    type(qs_runtime), intent(in) :: rt
    type(qs_matrix), intent(in) :: a
    type(qs_event), intent(out), optional, target :: done
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call check(c_getrf(file_of(at), line_of(at), rt%id, a%id, place_for(done)), status, at)
  end subroutine

  recursive subroutine qs_gesv(rt, a, b, done, status, at)
    type(qs_runtime), intent(in) :: rt
    type(qs_matrix), intent(in) :: a, b
    type(qs_event), intent(out), optional, target :: done
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call check(c_gesv(file_of(at), line_of(at), rt%id, a%id, b%id, place_for(done)), status, at)
  end subroutine

  recursive subroutine qs_getrs(rt, trans, a, b, done, status, at)
    type(qs_runtime), intent(in) :: rt
    character, intent(in) :: trans
    type(qs_matrix), intent(in) :: a, b
    type(qs_event), intent(out), optional, target :: done
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call check(c_getrs(file_of(at), line_of(at), rt%id, code(trans), a%id, b%id, &
        place_for(done)), status, at)
  end subroutine

  recursive subroutine qs_getri(rt, a, done, status, at)
    type(qs_runtime), intent(in) :: rt
    type(qs_matrix), intent(in) :: a
    type(qs_event), intent(out), optional, target :: done
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call check(c_getri(file_of(at), line_of(at), rt%id, a%id, place_for(done)), status, at)
  end subroutine

  recursive subroutine qs_geqrf(rt, a, done, status, at)
    type(qs_runtime), intent(in) :: rt
    type(qs_matrix), intent(in) :: a
    type(qs_event), intent(out), optional, target :: done
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call check(c_geqrf(file_of(at), line_of(at), rt%id, a%id, place_for(done)), status, at)
  end subroutine

  recursive subroutine qs_unmqr(rt, side, trans, a, c, done, status, at)
    type(qs_runtime), intent(in) :: rt
    character, intent(in) :: side, trans
    type(qs_matrix), intent(in) :: a, c
    type(qs_event), intent(out), optional, target :: done
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call check(c_unmqr(file_of(at), line_of(at), rt%id, code(side), code(trans), a%id, c%id, &
        place_for(done)), status, at)
  end subroutine

  recursive subroutine qs_ungqr(rt, a, c, done, status, at)
    type(qs_runtime), intent(in) :: rt
    type(qs_matrix), intent(in) :: a, c
    type(qs_event), intent(out), optional, target :: done
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call check(c_ungqr(file_of(at), line_of(at), rt%id, a%id, c%id, place_for(done)), status, at)
  end subroutine

  recursive subroutine qs_gels(rt, trans, a, b, x, done, status, at)
    type(qs_runtime), intent(in) :: rt
    character, intent(in) :: trans
    type(qs_matrix), intent(in) :: a, b, x
    type(qs_event), intent(out), optional, target :: done
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call check(c_gels(file_of(at), line_of(at), rt%id, code(trans), a%id, b%id, x%id, &
        place_for(done)), status, at)
  end subroutine

  recursive subroutine qs_heev(rt, uplo, a, w, z, done, status, at)
    type(qs_runtime), intent(in) :: rt
    character, intent(in) :: uplo
    type(qs_matrix), intent(in) :: a, w
    type(qs_matrix), intent(in), optional :: z
    type(qs_event), intent(out), optional, target :: done
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call check(c_heev(file_of(at), line_of(at), rt%id, code(uplo), a%id, w%id, id_if_given(z), &
        place_for(done)), status, at)
  end subroutine

  recursive subroutine qs_hegv(rt, itype, uplo, a, b, w, z, done, status, at)
    type(qs_runtime), intent(in) :: rt
    integer, intent(in) :: itype
    character, intent(in) :: uplo
    type(qs_matrix), intent(in) :: a, b, w
    type(qs_matrix), intent(in), optional :: z
    type(qs_event), intent(out), optional, target :: done
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call check(c_hegv(file_of(at), line_of(at), rt%id, itype, code(uplo), a%id, b%id, w%id, &
        id_if_given(z), place_for(done)), status, at)
  end subroutine

  recursive subroutine qs_gesvd(rt, a, s, u, vh, done, status, at)
    type(qs_runtime), intent(in) :: rt
    type(qs_matrix), intent(in) :: a, s
    type(qs_matrix), intent(in), optional :: u, vh
    type(qs_event), intent(out), optional, target :: done
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call check(c_gesvd(file_of(at), line_of(at), rt%id, a%id, s%id, id_if_given(u), &
        id_if_given(vh), place_for(done)), status, at)
  end subroutine

  recursive subroutine qs_gelsd(rt, a, b, x, s, rcond, rank, status, at)
    type(qs_runtime), intent(in) :: rt
    type(qs_matrix), intent(in) :: a, b, x, s
    real(c_double), intent(in) :: rcond
    integer, intent(out) :: rank
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    integer(c_size_t) :: found
    found = 0
    call check(c_gelsd(file_of(at), line_of(at), rt%id, a%id, b%id, x%id, s%id, rcond, found), &
        status, at)
    rank = int(found)
  end subroutine

  recursive subroutine qs_norm(rt, kind, a, norm, status, at)
    type(qs_runtime), intent(in) :: rt
    character, intent(in) :: kind
    type(qs_matrix), intent(in) :: a
    real(c_double), intent(out) :: norm
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    call check(c_norm(file_of(at), line_of(at), rt%id, code(kind), a%id, norm), status, at)
  end subroutine

  recursive subroutine map_byte_vector(view, array)
    type(qs_view), intent(in) :: view
    integer(c_int8_t), pointer, intent(out) :: array(:)
    call c_f_pointer(start_of(view, qs_byte), array, [length_of(view)])
  end subroutine

  recursive subroutine map_byte_block(view, array)
    type(qs_view), intent(in) :: view
    integer(c_int8_t), pointer, intent(out) :: array(:,:)
    call c_f_pointer(start_of(view, qs_byte), array, [view%ld, view%columns])
    array => array(:view%rows, :)
  end subroutine

  recursive subroutine map_int32_vector(view, array)
    type(qs_view), intent(in) :: view
    integer(c_int32_t), pointer, intent(out) :: array(:)
    call c_f_pointer(start_of(view, qs_int32), array, [length_of(view)])
  end subroutine

  recursive subroutine map_int32_block(view, array)
    type(qs_view), intent(in) :: view
    integer(c_int32_t), pointer, intent(out) :: array(:,:)
    call c_f_pointer(start_of(view, qs_int32), array, [view%ld, view%columns])
    array => array(:view%rows, :)
  end subroutine

  recursive subroutine map_int64_vector(view, array)
    type(qs_view), intent(in) :: view
    integer(c_int64_t), pointer, intent(out) :: array(:)
    call c_f_pointer(start_of(view, qs_int64), array, [length_of(view)])
  end subroutine

  recursive subroutine map_int64_block(view, array)
    type(qs_view), intent(in) :: view
    integer(c_int64_t), pointer, intent(out) :: array(:,:)
    call c_f_pointer(start_of(view, qs_int64), array, [view%ld, view%columns])
    array => array(:view%rows, :)
  end subroutine

  recursive subroutine map_float_vector(view, array)
    type(qs_view), intent(in) :: view
    real(c_float), pointer, intent(out) :: array(:)
    call c_f_pointer(start_of(view, qs_float), array, [length_of(view)])
  end subroutine

  recursive subroutine map_float_block(view, array)
    type(qs_view), intent(in) :: view
    real(c_float), pointer, intent(out) :: array(:,:)
    call c_f_pointer(start_of(view, qs_float), array, [view%ld, view%columns])
    array => array(:view%rows, :)
  end subroutine

  recursive subroutine map_double_vector(view, array)
    type(qs_view), intent(in) :: view
    real(c_double), pointer, intent(out) :: array(:)
    call c_f_pointer(start_of(view, qs_double), array, [length_of(view)])
  end subroutine

  recursive subroutine map_double_block(view, array)
    type(qs_view), intent(in) :: view
    real(c_double), pointer, intent(out) :: array(:,:)
    call c_f_pointer(start_of(view, qs_double), array, [view%ld, view%columns])
    array => array(:view%rows, :)
  end subroutine

  recursive subroutine map_complex_float_vector(view, array)
    type(qs_view), intent(in) :: view
    complex(c_float_complex), pointer, intent(out) :: array(:)
    call c_f_pointer(start_of(view, qs_complex_float), array, [length_of(view)])
  end subroutine

  recursive subroutine map_complex_float_block(view, array)
    type(qs_view), intent(in) :: view
    complex(c_float_complex), pointer, intent(out) :: array(:,:)
    call c_f_pointer(start_of(view, qs_complex_float), array, [view%ld, view%columns])
    array => array(:view%rows, :)
  end subroutine

  recursive subroutine map_complex_double_vector(view, array)
    type(qs_view), intent(in) :: view
    complex(c_double_complex), pointer, intent(out) :: array(:)
    call c_f_pointer(start_of(view, qs_complex_double), array, [length_of(view)])
  end subroutine

  recursive subroutine map_complex_double_block(view, array)
    type(qs_view), intent(in) :: view
    complex(c_double_complex), pointer, intent(out) :: array(:,:)
    call c_f_pointer(start_of(view, qs_complex_double), array, [view%ld, view%columns])
    array => array(:view%rows, :)
  end subroutine

  ! ---- What those share ----

  recursive subroutine check(outcome, status, at)
    integer(c_int), intent(in) :: outcome
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    character(:), allocatable :: file, cause
    if (present(status)) status = outcome
    if (present(status) .or. outcome == qs_ok) return
    call get_message(cause)
    if (present(at)) then
      call get_text(at%file, file)
      write (error_unit, '(3a, i0, 2a)') 'quiesce: ', file, ':', at%line, ': ', cause
    else
      write (error_unit, '(2a)') 'quiesce: ', cause
    end if
    error stop 1
  end subroutine

  recursive subroutine refuse(cause, status, at)
    character(*), intent(in) :: cause
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    if (qs_fail(cause) /= qs_ok) call check(qs_usage_error, status, at)
  end subroutine

  ! C would take a null handle for one that has been left out.
  recursive logical function is_given(id, status, at)
    type(c_ptr), intent(in) :: id
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    is_given = c_associated(id)
    if (.not. is_given) call refuse('a handle was never made', status, at)
  end function

  recursive subroutine get_message(text)
    character(:), allocatable, intent(out) :: text
    call get_text(c_message(), text)
  end subroutine

  recursive subroutine get_text(address, text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable, intent(out) :: text
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(address, letters, [c_length(address)])
    allocate (character(size(letters)) :: text)
    text = transfer(letters, text)
  end subroutine

  recursive type(c_ptr) function lasting(text)
    character(*), intent(in) :: text
    lasting = c_lasting_name(text, wide(len_trim(text)))
  end function

  recursive type(c_ptr) function file_of(at)
    type(qs_place), intent(in), optional :: at
    file_of = c_loc(unknown_file)
    if (present(at)) file_of = at%file
  end function

  recursive integer(c_int) function line_of(at)
    type(qs_place), intent(in), optional :: at
    line_of = 0
    if (present(at)) line_of = at%line
  end function

  recursive type(c_ptr) function place_for(done)
    type(qs_event), optional, target :: done
    place_for = c_null_ptr
    if (present(done)) place_for = c_loc(done)
  end function

  ! One that is given but null becomes a value that no handle has.
  recursive type(c_ptr) function id_if_given(a)
    type(qs_matrix), intent(in), optional :: a
    id_if_given = c_null_ptr
    if (present(a)) id_if_given = merge(a%id, transfer(1_c_intptr_t, a%id), c_associated(a%id))
  end function

  recursive integer(c_int) function given(number, otherwise)
    integer, intent(in), optional :: number
    integer(c_int), intent(in) :: otherwise
    given = otherwise
    if (present(number)) given = number
  end function

  ! gfortran 12 does not pass a character by value through an abstract interface.
  recursive integer(c_int8_t) function code(letter)
    character, intent(in) :: letter
    code = transfer(letter, code)
  end function

  recursive integer(c_size_t) function wide(number)
    integer, intent(in) :: number
    wide = number
  end function

  recursive complex(c_double_complex) function scalar(number)
    class(*), intent(in) :: number
    scalar = 0
    select type (number)
    type is (integer(c_int32_t))
      scalar = number
    type is (integer(c_int64_t))
      scalar = real(number, c_double)
    type is (real(c_float))
      scalar = number
    type is (real(c_double))
      scalar = number
    type is (complex(c_float_complex))
      scalar = number
    type is (complex(c_double_complex))
      scalar = number
    class default
      call refuse('a factor is an integer, a real or a complex number')
    end select
  end function

  recursive type(qs_view) function view_of_byte_vector(a) result(view)
    integer(c_int8_t), pointer, intent(in) :: a(:)
    view = empty_view(not_allocated, 0_c_size_t, 0_c_size_t)
    if (associated(a)) view = empty_view(qs_byte, size(a, 1, c_size_t), 1_c_size_t)
    if (view%rows == 0) return
    associate (first => c_loc(a(lbound(a, 1, c_size_t))))
      call locate(view, storage_size(a), first, c_loc(a(ubound(a, 1, c_size_t))), first)
    end associate
  end function

  recursive type(qs_view) function view_of_byte_block(a) result(view)
    integer(c_int8_t), pointer, intent(in) :: a(:,:)
    view = empty_view(not_allocated, 0_c_size_t, 0_c_size_t)
    if (associated(a)) view = empty_view(qs_byte, size(a, 1, c_size_t), wide(size(a, 2)))
    if (view%rows * view%columns == 0) return
    associate (low => lbound(a, kind=c_size_t), high => ubound(a, kind=c_size_t))
      call locate(view, storage_size(a), c_loc(a(low(1), low(2))), c_loc(a(high(1), low(2))), &
          c_loc(a(low(1), high(2))))
    end associate
  end function

  recursive type(qs_view) function view_of_int32_vector(a) result(view)
    integer(c_int32_t), pointer, intent(in) :: a(:)
    view = empty_view(not_allocated, 0_c_size_t, 0_c_size_t)
    if (associated(a)) view = empty_view(qs_int32, size(a, 1, c_size_t), 1_c_size_t)
    if (view%rows == 0) return
    associate (first => c_loc(a(lbound(a, 1, c_size_t))))
      call locate(view, storage_size(a), first, c_loc(a(ubound(a, 1, c_size_t))), first)
    end associate
  end function

  recursive type(qs_view) function view_of_int32_block(a) result(view)
    integer(c_int32_t), pointer, intent(in) :: a(:,:)
    view = empty_view(not_allocated, 0_c_size_t, 0_c_size_t)
    if (associated(a)) view = empty_view(qs_int32, size(a, 1, c_size_t), wide(size(a, 2)))
    if (view%rows * view%columns == 0) return
    associate (low => lbound(a, kind=c_size_t), high => ubound(a, kind=c_size_t))
      call locate(view, storage_size(a), c_loc(a(low(1), low(2))), c_loc(a(high(1), low(2))), &
          c_loc(a(low(1), high(2))))
    end associate
  end function

  recursive type(qs_view) function view_of_int64_vector(a) result(view)
    integer(c_int64_t), pointer, intent(in) :: a(:)
    view = empty_view(not_allocated, 0_c_size_t, 0_c_size_t)
    if (associated(a)) view = empty_view(qs_int64, size(a, 1, c_size_t), 1_c_size_t)
    if (view%rows == 0) return
    associate (first => c_loc(a(lbound(a, 1, c_size_t))))
      call locate(view, storage_size(a), first, c_loc(a(ubound(a, 1, c_size_t))), first)
    end associate
  end function

  recursive type(qs_view) function view_of_int64_block(a) result(view)
    integer(c_int64_t), pointer, intent(in) :: a(:,:)
    view = empty_view(not_allocated, 0_c_size_t, 0_c_size_t)
    if (associated(a)) view = empty_view(qs_int64, size(a, 1, c_size_t), wide(size(a, 2)))
    if (view%rows * view%columns == 0) return
    associate (low => lbound(a, kind=c_size_t), high => ubound(a, kind=c_size_t))
      call locate(view, storage_size(a), c_loc(a(low(1), low(2))), c_loc(a(high(1), low(2))), &
          c_loc(a(low(1), high(2))))
    end associate
  end function

  recursive type(qs_view) function view_of_float_vector(a) result(view)
    real(c_float), pointer, intent(in) :: a(:)
    view = empty_view(not_allocated, 0_c_size_t, 0_c_size_t)
    if (associated(a)) view = empty_view(qs_float, size(a, 1, c_size_t), 1_c_size_t)
    if (view%rows == 0) return
    associate (first => c_loc(a(lbound(a, 1, c_size_t))))
      call locate(view, storage_size(a), first, c_loc(a(ubound(a, 1, c_size_t))), first)
    end associate
  end function

  recursive type(qs_view) function view_of_float_block(a) result(view)
    real(c_float), pointer, intent(in) :: a(:,:)
    view = empty_view(not_allocated, 0_c_size_t, 0_c_size_t)
    if (associated(a)) view = empty_view(qs_float, size(a, 1, c_size_t), wide(size(a, 2)))
    if (view%rows * view%columns == 0) return
    associate (low => lbound(a, kind=c_size_t), high => ubound(a, kind=c_size_t))
      call locate(view, storage_size(a), c_loc(a(low(1), low(2))), c_loc(a(high(1), low(2))), &
          c_loc(a(low(1), high(2))))
    end associate
  end function

  recursive type(qs_view) function view_of_double_vector(a) result(view)
    real(c_double), pointer, intent(in) :: a(:)
    view = empty_view(not_allocated, 0_c_size_t, 0_c_size_t)
    if (associated(a)) view = empty_view(qs_double, size(a, 1, c_size_t), 1_c_size_t)
    if (view%rows == 0) return
    associate (first => c_loc(a(lbound(a, 1, c_size_t))))
      call locate(view, storage_size(a), first, c_loc(a(ubound(a, 1, c_size_t))), first)
    end associate
  end function

  recursive type(qs_view) function view_of_double_block(a) result(view)
    real(c_double), pointer, intent(in) :: a(:,:)
    view = empty_view(not_allocated, 0_c_size_t, 0_c_size_t)
    if (associated(a)) view = empty_view(qs_double, size(a, 1, c_size_t), wide(size(a, 2)))
    if (view%rows * view%columns == 0) return
    associate (low => lbound(a, kind=c_size_t), high => ubound(a, kind=c_size_t))
      call locate(view, storage_size(a), c_loc(a(low(1), low(2))), c_loc(a(high(1), low(2))), &
          c_loc(a(low(1), high(2))))
    end associate
  end function

  recursive type(qs_view) function view_of_complex_float_vector(a) result(view)
    complex(c_float_complex), pointer, intent(in) :: a(:)
    view = empty_view(not_allocated, 0_c_size_t, 0_c_size_t)
    if (associated(a)) view = empty_view(qs_complex_float, size(a, 1, c_size_t), 1_c_size_t)
    if (view%rows == 0) return
    associate (first => c_loc(a(lbound(a, 1, c_size_t))))
      call locate(view, storage_size(a), first, c_loc(a(ubound(a, 1, c_size_t))), first)
    end associate
  end function

  recursive type(qs_view) function view_of_complex_float_block(a) result(view)
    complex(c_float_complex), pointer, intent(in) :: a(:,:)
    view = empty_view(not_allocated, 0_c_size_t, 0_c_size_t)
    if (associated(a)) view = empty_view(qs_complex_float, size(a, 1, c_size_t), wide(size(a, 2)))
    if (view%rows * view%columns == 0) return
    associate (low => lbound(a, kind=c_size_t), high => ubound(a, kind=c_size_t))
      call locate(view, storage_size(a), c_loc(a(low(1), low(2))), c_loc(a(high(1), low(2))), &
          c_loc(a(low(1), high(2))))
    end associate
  end function

  recursive type(qs_view) function view_of_complex_double_vector(a) result(view)
    complex(c_double_complex), pointer, intent(in) :: a(:)
    view = empty_view(not_allocated, 0_c_size_t, 0_c_size_t)
    if (associated(a)) view = empty_view(qs_complex_double, size(a, 1, c_size_t), 1_c_size_t)
    if (view%rows == 0) return
    associate (first => c_loc(a(lbound(a, 1, c_size_t))))
      call locate(view, storage_size(a), first, c_loc(a(ubound(a, 1, c_size_t))), first)
    end associate
  end function

  recursive type(qs_view) function view_of_complex_double_block(a) result(view)
    complex(c_double_complex), pointer, intent(in) :: a(:,:)
    view = empty_view(not_allocated, 0_c_size_t, 0_c_size_t)
    if (associated(a)) view = empty_view(qs_complex_double, size(a, 1, c_size_t), wide(size(a, 2)))
    if (view%rows * view%columns == 0) return
    associate (low => lbound(a, kind=c_size_t), high => ubound(a, kind=c_size_t))
      call locate(view, storage_size(a), c_loc(a(low(1), low(2))), c_loc(a(high(1), low(2))), &
          c_loc(a(low(1), high(2))))
    end associate
  end function

  ! Of an array without elements. `locate` completes that of any other.
  recursive type(qs_view) function empty_view(type, rows, columns)
    integer(c_int), intent(in) :: type
    integer(c_size_t), intent(in) :: rows, columns
    empty_view = qs_view(c_null_ptr, rows, columns, max(rows, 1_c_size_t), type)
  end function

  ! From the addresses of an array's first element, and of the last ones in its column and its row.
  recursive subroutine locate(view, bits, first, down, across)
    type(qs_view), intent(inout) :: view
    integer, intent(in) :: bits
    type(c_ptr), intent(in) :: first, down, across
    integer(c_intptr_t) :: start, bytes, height, width
    bytes = bits / 8
    start = transfer(first, start)
    height = transfer(down, start) - start
    width = transfer(across, start) - start
    view%first = first
    if (view%columns > 1) view%ld = width / (bytes * (view%columns - 1))
    if (height /= bytes * (view%rows - 1) .or. width /= bytes * view%ld * (view%columns - 1) &
        .or. view%ld < view%rows) view%type = has_gaps
  end subroutine

  recursive logical function is_usable(view, status, at)
    type(qs_view), intent(in) :: view
    integer, intent(out), optional :: status
    type(qs_place), intent(in), optional :: at
    is_usable = view%type > 0
    if (view%type == not_allocated) call refuse('the array has not been allocated', status, at)
    if (view%type == has_gaps) call refuse( &
        'the rows of an array have to follow each other, and its columns to ascend', status, at)
  end function

  recursive type(c_ptr) function start_of(view, type)
    type(qs_view), intent(in) :: view
    integer(c_int), intent(in) :: type
    if (view%type /= type) call refuse('qs_map was given a pointer of another type than the data')
    start_of = view%first
  end function

  recursive integer(c_size_t) function length_of(view)
    type(qs_view), intent(in) :: view
    if (view%columns > 1 .and. view%ld /= view%rows) &
        call refuse('qs_map needs a pointer of two dimensions for data with gaps')
    length_of = view%rows * view%columns
  end function

end module
