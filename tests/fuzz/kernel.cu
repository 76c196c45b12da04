// A seed for the fuzzer, with a little of everything that the kernel reader knows.
__global__ void seed(Tensor<float, 2, 2> T0, double d0, int64_t* p0, int64_t i0, int64_t* p1, int64_t i1, Tensor<float, 1, 1> W, Tensor<int64_t, 1, 1> S, Tensor<__half, 1, 1> T9) {
  alignas(128) extern __shared__ char array[];
  void* shared_mem = array;
  const unsigned smem_offset = alignBufferSize(blockDim.x * sizeof(float), 128);
  NVFUSER_DEFINE_MAGIC_ZERO;
  // Allocate global tensor W
  // Allocate global tensor S
  fused_reduction::ParallelReduce<0, 3, 3, 0, 3, 3, true, true> R;
  nvfuser_index_t t;
  t = ((nvfuser_index_t)threadIdx.x) + nvfuser_zero;
  float* T1 = reinterpret_cast<float*>(array + smem_offset + 0);
  asm volatile("cp.async.ca.shared.global [%0], [%1], %2;\n" :: "r"(toSmem(T1) + 16 * t), "l"(T0.data + 4 * t), "n"(16LL));
  asm volatile("cp.async.wait_all;\n");
  Array<float, 4, 4> T2;
  t < T0.logical_size[1LL] ? loadGeneric<float, 4>(&T2[0], &T1[4 * t]) : T2.set(float(d0));
  auto& T3 = T2;
  Array<uint32_t, 4, 1> words = philox(p0 == nullptr ? i0 : *p0, t, i1);
  float s = rng_uniformf(words, 1);
  for (int i = 0; i < 4; ++i) {
    T3[i] = expf(T2[i]);
    if (t < 5)
      warp::warpReduceTIDX<false, false>(s, T3[i], [](float &a, float b) { a = fmax(a, b); }, static_cast<float*>(shared_mem), true, 0.f, DefaultBlockDim());
    else
      warp::warpReduceTIDX<false, false>(s, T3[i], [](float &a, float b) { a = fmax(a, b); }, static_cast<float*>(shared_mem), false, 0.f, DefaultBlockDim());
  }
  R.reduce<true>(RefTuple<float>(s), ConstRefTuple<float>(T3[0]), VolatilePtrTuple<float>(&W[0]), &S[0], PtrTuple<float>(static_cast<float*>(shared_mem)), true, true, LocalTuple<float>(0), DefaultBlockDim(), [](float &a, float b) { a = a + b; });
  while (s > 1) {
    s /= 2;
    if (t == 3) break;
  }
  if (blockIdx.x > 0) return;
  T9[t] = __float2half(s) | __half(0);
}
