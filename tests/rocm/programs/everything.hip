// A little of all that a tracer reports, the same on every run, on each GPU.
#include <thread>
#include <vector>

#include "check.h"
#include "roctx.h"

__global__ void plain(float* cells) { cells[threadIdx.x] = threadIdx.x; }

// It has 1024 bytes of static LDS, and the launch adds more.
__global__ void tiled(float* cells) {
    __shared__ float fixed[256];
    extern __shared__ float added[];
    fixed[threadIdx.x] = added[threadIdx.x] = cells[threadIdx.x];
    __syncthreads();
    cells[threadIdx.x] = fixed[255 - threadIdx.x] + added[255 - threadIdx.x];
}

template <typename Cell, int COUNT> __global__ void spilling(Cell* cells, int step) {
    volatile Cell own[COUNT];
    for (int at = 0; at < COUNT; at++) own[at] = at;
    cells[threadIdx.x] = own[threadIdx.x * step % COUNT];
}

static void work(int gpu) {
    CHECK(hipSetDevice(gpu));
    std::vector<char> host(32 << 20);
    float* cells;
    hipStream_t one, other;
    CHECK(hipMalloc(&cells, host.size()));
    CHECK(hipStreamCreate(&one));
    CHECK(hipStreamCreateWithFlags(&other, hipStreamNonBlocking));
    roctxRangePushA("copy in");
    CHECK(hipMemcpy(cells, host.data(), host.size(), hipMemcpyHostToDevice));
    roctxRangePop();
    roctxRangePushA("compute");
    plain<<<dim3(3, 2, 5), dim3(16, 4, 2)>>>(cells);
    CHECK(hipDeviceSynchronize());
    tiled<<<7, 256, 4096, one>>>(cells);
    tiled<<<7, 256, 8192, one>>>(cells);
    CHECK(hipStreamSynchronize(one));
    roctxMarkA("half way");
    std::thread([&] {
        CHECK(hipSetDevice(gpu));
        spilling<float, 100><<<2, 64, 0, other>>>(cells, 3);
        plain<<<4, 64, 0, other>>>(cells);
        CHECK(hipStreamSynchronize(other));
    }).join();
    roctxRangePop();
    CHECK(hipMemcpy(host.data(), cells, host.size() / 2, hipMemcpyDeviceToHost));
    CHECK(hipStreamDestroy(one));
    CHECK(hipStreamDestroy(other));
    CHECK(hipFree(cells));
}

int main() {
    const uint64_t whole = roctxRangeStartA("whole");
    int gpus;
    CHECK(hipGetDeviceCount(&gpus));
    for (int gpu = 0; gpu < gpus; gpu++) work(gpu);
    if (hipSetDevice(gpus) != hipErrorInvalidDevice) return 1;
    roctxRangeStop(whole);
}
