/* Patterns of OpenCL's built-in functions. opencl_builtins.py expands those that a file names.
 *
 * A heading gives the element types and the widths of the patterns below it. Under `lanes`, only
 * the scalar form has the body, and the vector forms apply it to each lane. In a pattern:
 *   T  the type        S  its element     N  its width      $N  the width in a name ("" for 1)
 *   I  int of width N  U  T unsigned      B  what a comparison of Ts gives
 *   W  twice as wide   $f "f" for float   $AS each address space   MIN, MAX, BITS of S
 *   {a,b}  one pattern for each word, which $1 repeats
 */

// for int; widths 1
size_t get_local_id(uint d) { return d == 0 ? __nvvm_read_ptx_sreg_tid_x()
  : d == 1 ? __nvvm_read_ptx_sreg_tid_y() : d == 2 ? __nvvm_read_ptx_sreg_tid_z() : 0; }
size_t get_group_id(uint d) { return d == 0 ? __nvvm_read_ptx_sreg_ctaid_x()
  : d == 1 ? __nvvm_read_ptx_sreg_ctaid_y() : d == 2 ? __nvvm_read_ptx_sreg_ctaid_z() : 0; }
size_t get_local_size(uint d) { return d == 0 ? __nvvm_read_ptx_sreg_ntid_x()
  : d == 1 ? __nvvm_read_ptx_sreg_ntid_y() : d == 2 ? __nvvm_read_ptx_sreg_ntid_z() : 1; }
size_t get_num_groups(uint d) { return d == 0 ? __nvvm_read_ptx_sreg_nctaid_x()
  : d == 1 ? __nvvm_read_ptx_sreg_nctaid_y() : d == 2 ? __nvvm_read_ptx_sreg_nctaid_z() : 1; }
size_t get_global_id(uint d) { return get_group_id(d) * get_local_size(d) + get_local_id(d); }
size_t get_global_size(uint d) { return get_num_groups(d) * get_local_size(d); }
size_t get_global_offset(uint d) { return 0; }
uint get_work_dim() { return __dse_dimensions(); }
void {barrier,work_group_barrier}(cl_mem_fence_flags flags) { __syncthreads(); }
void {mem,read_mem,write_mem}_fence(cl_mem_fence_flags flags) { __nvvm_membar_cta(); }
void wait_group_events(int count, event_t *events) { __syncthreads(); }
uint __dse_first_item() {
  return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0)
    + get_local_id(0); }
uint __dse_items() { return get_local_size(0) * get_local_size(1) * get_local_size(2); }

// for floats; lanes
T {sqrt,fabs,floor,ceil,trunc,rint,round,exp,exp2,log,log2,log10,sin,cos}(T x) {
  return __builtin_$1$f(x); }
T {exp10,expm1,log1p,tan,asin,acos,atan,sinh,cosh,tanh,asinh,acosh,atanh}(T x) {
  return __dse_$1$f(x); }
T {cbrt,erf,erfc,lgamma,tgamma,logb,rsqrt}(T x) { return __dse_$1$f(x); }
T {fmin,fmax,copysign,pow}(T x, T y) { return __builtin_$1$f(x, y); }
T {atan2,hypot,fmod,remainder,nextafter}(T x, T y) { return __dse_$1$f(x, y); }
T {fma,mad}(T x, T y, T z) { return __builtin_fma$f(x, y, z); }
T {min,max}(T x, T y) { return f$1(x, y); }
T powr(T x, T y) {
  int none = !(x >= 0) || y != y || y == 0 && (x == 0 || isinf(x)) || x == 1 && isinf(y);
  return none ? NAN : pow(fabs(x), y); }
T pown(T x, I n) { return pow(x, (T)n); }
T rootn(T x, I n) {
  return n == 0 || x < 0 && n % 2 == 0 ? NAN : copysign(pow(fabs(x), 1 / (T)n), n % 2 ? x : 1); }
T ldexp(T x, I n) { return __dse_scalb$f(x, (T)n); }
I ilogb(T x) { return x == 0 ? FP_ILOGB0 : __builtin_isfinite(x) ? (int)logb(x) : INT_MAX; }
T fdim(T x, T y) { return x <= y ? 0 : x - y; }
T maxmag(T x, T y) { return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y); }
T minmag(T x, T y) { return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y); }
T sinpi(T x) { T turn = remainder(x, (T)2), part = fmin(fabs(turn), 1 - fabs(turn));
  return part == 0 ? copysign((T)0, x) : copysign(sin(part * (T)M_PI), turn); }
T cospi(T x) { return sin(((T)0.5f - fabs(remainder(x, (T)2))) * (T)M_PI); }
T tanpi(T x) { return sinpi(x) / cospi(x); }
T {asin,acos,atan}pi(T x) { return $1(x) * (T)M_1_PI; }
T atan2pi(T y, T x) { return atan2(y, x) * (T)M_1_PI; }
T degrees(T x) { return x * (T)(180 / M_PI); }
T radians(T x) { return x * (T)(M_PI / 180); }
T sign(T x) { return x > 0 ? 1 : x < 0 ? -1 : x == 0 ? x : 0; }
T step(T edge, T x) { return x < edge ? 0 : 1; }
T mix(T x, T y, T share) { return x + (y - x) * share; }
T smoothstep(T low, T high, T x) {
  T t = clamp((x - low) / (high - low), (T)0, (T)1); return t * t * (3 - 2 * t); }
T nan(U code) { return NAN; }

// for float; widths 1
T __dse_fast_{rsqrt,sin,cos}(T x) { return __DSE_PTX ? __nvvm_$1_approx_f(x) : $1(x); }
T __dse_fast_tan(T x) { return __DSE_PTX ? native_sin(x) / native_cos(x) : tan(x); }
T __dse_fast_exp2(T x) { return __DSE_PTX ? __nvvm_ex2_approx_f(x) : exp2(x); }
T __dse_fast_exp(T x) { return __DSE_PTX ? native_exp2(x * M_LOG2E_F) : exp(x); }
T __dse_fast_exp10(T x) { return __DSE_PTX ? native_exp2(x * 3.32192809f) : exp10(x); }
T __dse_fast_log2(T x) { return __DSE_PTX ? __nvvm_lg2_approx_f(x) : log2(x); }
T __dse_fast_log(T x) { return __DSE_PTX ? native_log2(x) * M_LN2_F : log(x); }
T __dse_fast_log10(T x) { return __DSE_PTX ? native_log2(x) * 0.301029996f : log10(x); }

// for float; lanes
T {native,half}_sqrt(T x) { return sqrt(x); }
T native_{rsqrt,exp,exp2,exp10,log,log2,log10,sin,cos,tan}(T x) { return __dse_fast_$1(x); }
T half_{rsqrt,exp,exp2,exp10,log,log2,log10,sin,cos,tan}(T x) { return __dse_fast_$1(x); }
T {native,half}_powr(T x, T y) { return __DSE_PTX ? native_exp2(y * native_log2(x)) : pow(x, y); }
T {native,half}_divide(T x, T y) { return x / y; }
T {native,half}_recip(T x) { return 1 / x; }

// for floats; widths 1 2 3 4 8 16
T sincos(T x, $AS T *cosine) { *cosine = cos(x); return sin(x); }
T modf(T x, $AS T *whole) { *whole = trunc(x); return copysign(isinf(x) ? (T)0 : x - trunc(x), x); }
T fract(T x, $AS T *whole) { *whole = floor(x); return fmin(x - floor(x), nextafter((T)1, (T)0)); }
T frexp(T x, $AS I *exponent) {
  I e = convert_int$N(x != 0 && isfinite(x) ? logb(x) + 1 : (T)0);
  *exponent = e; return ldexp(x, -e); }
B isequal(T x, T y) { return x == y; }
B isnotequal(T x, T y) { return x != y; }
B isgreater(T x, T y) { return x > y; }
B isgreaterequal(T x, T y) { return x >= y; }
B isless(T x, T y) { return x < y; }
B islessequal(T x, T y) { return x <= y; }
B islessgreater(T x, T y) { return x < y || x > y; }
B isordered(T x, T y) { return x == x && y == y; }
B isunordered(T x, T y) { return x != x || y != y; }
B isnan(T x) { return x != x; }
B isinf(T x) { return fabs(x) == (S)INFINITY; }
B isfinite(T x) { return fabs(x) < (S)INFINITY; }
B isnormal(T x) { return isfinite(x) && fabs(x) >= (S)(BITS == 32 ? FLT_MIN : DBL_MIN); }
B signbit(T x) { return copysign((T)1, x) < 0; }

// for floats; widths 1
S dot(T x, T y) { return x * y; }
// for floats; widths 2 3 4
S dot(T x, T y) { S sum = x[0] * y[0]; for (int i = 1; i < N; i++) sum += x[i] * y[i]; return sum; }
// for floats; widths 1 2 3 4
S fast_length(T x) { return sqrt(dot(x, x)); }
S fast_distance(T x, T y) { return fast_length(x - y); }
T fast_normalize(T x) { S square = dot(x, x); return square > 0 ? x * rsqrt(square) : x; }
S __dse_scale(T x) { S square = dot(x, x), step = BITS == 32 ? 0x1p86f : (S)0x1p600;
  return square < (BITS == 32 ? 0x1p-100f : (S)0x1p-900) ? step : isinf(square) ? 1 / step : 1; }
S length(T x) { S scale = __dse_scale(x); return fast_length(x * scale) / scale; }
S distance(T x, T y) { return length(x - y); }
T normalize(T x) { x *= __dse_scale(x);
  if (isinf(dot(x, x))) x = copysign(isinf(x) ? (T)1 : (T)0, x);
  S square = dot(x, x); return square == 0 ? x : x * rsqrt(square); }
// for floats; widths 3 4
T cross(T x, T y) { T z = 0; z.xyz = x.yzx * y.zxy - x.zxy * y.yzx; return z; }

// for integers; lanes
T min(T x, T y) { return y < x ? y : x; }
T max(T x, T y) { return x < y ? y : x; }
U abs(T x) { return x < 0 ? -(U)x : x; }
U abs_diff(T x, T y) { return x > y ? (U)x - (U)y : (U)y - (U)x; }
T add_sat(T x, T y) { T z; return __builtin_add_overflow(x, y, &z) ? (y < 0 ? MIN : MAX) : z; }
T sub_sat(T x, T y) { T z; return __builtin_sub_overflow(x, y, &z) ? (y < 0 ? MAX : MIN) : z; }
T hadd(T x, T y) { return (x >> 1) + (y >> 1) + (x & y & 1); }
T rhadd(T x, T y) { return (x >> 1) + (y >> 1) + ((x | y) & 1); }
T clz(T x) { return __builtin_clzg((U)x, BITS); }
T popcount(T x) { return __builtin_popcountg((U)x); }
T rotate(T x, T by) { int n = by & (BITS - 1); return (U)x << n | (U)x >> (-n & (BITS - 1)); }
T mul_hi(T x, T y) { return (W)x * y >> BITS; }
T mad_hi(T x, T y, T z) { return mul_hi(x, y) + z; }
T mad_sat(T x, T y, T z) { W sum = (W)x * y + z; return sum > MAX ? MAX : sum < MIN ? MIN : sum; }
// for char uchar short ushort int uint; lanes
W upsample(T high, U low) { return (W)high << BITS | low; }
// for int uint; lanes
T mul24(T x, T y) { return x * y; }
T mad24(T x, T y, T z) { return x * y + z; }

// for char short int long; widths 1
int {any,all}(T x) { return x < 0; }
// for char short int long; widths 2 3 4 8 16
int any(T x) { return __builtin_reduce_or(x) < 0; }
int all(T x) { return __builtin_reduce_and(x) < 0; }

// for numbers; lanes
T clamp(T x, T low, T high) { return min(max(x, low), high); }
T bitselect(T x, T y, T z) { U bits = __builtin_astype(z, U);
  return __builtin_astype((U)(__builtin_astype(x, U) & ~bits | __builtin_astype(y, U) & bits), T); }

// for numbers; widths 1 2 3 4 8 16
T select(T x, T y, {SIGNED,U} choice) { return choice ? y : x; }
void prefetch(const __global T *from, size_t count) {}
event_t async_work_group_strided_copy(
  __local T *to, const __global T *from, size_t count, size_t stride, event_t event) {
  for (size_t i = __dse_first_item(); i < count; i += __dse_items()) to[i] = from[i * stride];
  return event; }
event_t async_work_group_strided_copy(
  __global T *to, const __local T *from, size_t count, size_t stride, event_t event) {
  for (size_t i = __dse_first_item(); i < count; i += __dse_items()) to[i * stride] = from[i];
  return event; }
event_t async_work_group_copy(__local T *to, const __global T *from, size_t count, event_t event) {
  return async_work_group_strided_copy(to, from, count, 1, event); }
event_t async_work_group_copy(__global T *to, const __local T *from, size_t count, event_t event) {
  return async_work_group_strided_copy(to, from, count, 1, event); }

// for numbers; widths 2 3 4 8 16
T vload$N(size_t offset, const {__global,__local,__private,__constant} S *from) {
  T x; __DSE_LANES(N) x[i] = from[offset * N + i]; return x; }
void vstore$N(T x, size_t offset, $AS S *to) { __DSE_LANES(N) to[offset * N + i] = x[i]; }

// for numbers; widths 2 4 8 16
T shuffle($S{2,4,8,16} x, U from) { T z; __DSE_LANES(N) z[i] = x[from[i] % $1]; return z; }
T shuffle2($S{2,4,8,16} x, $S$1 y, U from) {
  T z; __DSE_LANES(N) z[i] = (from[i] & $1 ? y : x)[from[i] % $1]; return z; }

// for float; widths 1
T vload_half(size_t offset, const {__global,__local,__private,__constant} half *from) {
  return __builtin_load_halff(from + offset); }
void {vstore_half,vstore_half_rte}(T x, size_t offset, $AS half *to) {
  __builtin_store_halff(x, to + offset); }
// for float; widths 2 3 4 8 16
T vload_half$N(size_t offset, const {__global,__local,__private,__constant} half *from) {
  T x; __DSE_LANES(N) x[i] = vload_half(offset * N + i, from); return x; }
void vstore_half$N(T x, size_t offset, $AS half *to) {
  __DSE_LANES(N) vstore_half(x[i], offset * N + i, to); }

// for int uint long ulong; widths 1
T {atomic,atom}_add(volatile $AS T *at, T x) { return __sync_fetch_and_add(at, x); }
T {atomic,atom}_sub(volatile $AS T *at, T x) { return __sync_fetch_and_sub(at, x); }
T {atomic,atom}_and(volatile $AS T *at, T x) { return __sync_fetch_and_and(at, x); }
T {atomic,atom}_or(volatile $AS T *at, T x) { return __sync_fetch_and_or(at, x); }
T {atomic,atom}_xor(volatile $AS T *at, T x) { return __sync_fetch_and_xor(at, x); }
T {atomic,atom}_min(volatile $AS T *at, T x) { return __atomic_fetch_min(at, x, 0); }
T {atomic,atom}_max(volatile $AS T *at, T x) { return __atomic_fetch_max(at, x, 0); }
T {atomic,atom}_inc(volatile $AS T *at) { return __sync_fetch_and_add(at, 1); }
T {atomic,atom}_dec(volatile $AS T *at) { return __sync_fetch_and_sub(at, 1); }
T {atomic,atom}_xchg(volatile $AS T *at, T x) { return __sync_swap(at, x); }
T {atomic,atom}_cmpxchg(volatile $AS T *at, T expected, T x) {
  return __sync_val_compare_and_swap(at, expected, x); }
// for float; widths 1
T atomic_xchg(volatile $AS T *at, T x) {
  return __builtin_astype(__sync_swap((volatile $AS int *)at, __builtin_astype(x, int)), T); }
