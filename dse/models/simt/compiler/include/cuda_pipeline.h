/* Asynchronous copies to shared memory. Before compute capability 8.0 they are plain copies. */
#pragma once

#if __DSE_PTX >= 80
/* `size` is 4, 8 or 16, and the last `zeros` bytes are not read. */
__DSE_DEVICE void __pipeline_memcpy_async(void *to, const void *from, size_t size, size_t zeros = 0) {
  const unsigned at = __cvta_generic_to_shared(to), read = size - zeros;
#define __DSE_COPY(level, bytes) \
  if (size == bytes) \
    asm volatile("cp.async." #level ".shared.global [%0], [%1], " #bytes ", %2;" \
                 : : "r"(at), "l"(__cvta_generic_to_global(from)), "r"(read) : "memory");
  __DSE_COPY(ca, 4) __DSE_COPY(ca, 8) __DSE_COPY(cg, 16)
}
__DSE_DEVICE void __pipeline_commit() { asm volatile("cp.async.commit_group;" : : : "memory"); }
__DSE_DEVICE void __pipeline_wait_prior(size_t left) {
#define __DSE_WAIT(n) \
  if (n < 8 ? left == n : left >= n) asm volatile("cp.async.wait_group " #n ";" : : : "memory");
  __DSE_WAIT(0) __DSE_WAIT(1) __DSE_WAIT(2) __DSE_WAIT(3) __DSE_WAIT(4)
  __DSE_WAIT(5) __DSE_WAIT(6) __DSE_WAIT(7) __DSE_WAIT(8)
}
#else
__DSE_DEVICE void __pipeline_memcpy_async(void *to, const void *from, size_t size, size_t zeros = 0) {
  if (zeros)
    for (int i = 0; i < size; i++) ((char *)to)[i] = i < size - zeros ? ((const char *)from)[i] : 0;
  else if (size == 16) *(int4 *)to = *(const int4 *)from;
  else if (size == 8) *(int2 *)to = *(const int2 *)from;
  else *(int *)to = *(const int *)from;
}
__DSE_DEVICE void __pipeline_commit() {}
__DSE_DEVICE void __pipeline_wait_prior(size_t) {}
#endif
