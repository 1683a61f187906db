// A library of GPU work, for programs in C and Python. A kernel's grid tells who launched it.
#include <unistd.h>

#include "check.h"

__global__ void even() {}
__global__ void odd() {}

extern "C" void launch(int times, int groups) {
    for (int turn = 0; turn < times; turn++) (groups % 2 ? odd : even)<<<groups, 64>>>();
    CHECK(hipDeviceSynchronize());
}

// These kernels stand behind a callback that never returns.
extern "C" void launch_stuck(int times) {
    hipStream_t stream;
    CHECK(hipStreamCreate(&stream));
    CHECK(hipStreamAddCallback(stream, [](hipStream_t, hipError_t, void*) { for (;;) pause(); }, nullptr, 0));
    for (int turn = 0; turn < times; turn++) odd<<<9, 64, 0, stream>>>();
}
