// steps COUNT EVERY QUERIES: each step asks HIP so many questions and launches two kernels. It waits every so many steps.
#include <sys/resource.h>

#include "../../tests/e2e/programs/check.h"

__global__ void scale(float* values, float factor) { values[threadIdx.x] *= factor; }
__global__ void shift(float* values, float offset) { values[threadIdx.x] += offset; }

int main(int, char** arguments) {
    long count = std::atol(arguments[1]), every = std::atol(arguments[2]), queries = std::atol(arguments[3]);
    float* values;
    hipStream_t stream;
    int device;
    CHECK(hipMalloc(&values, 1024));
    CHECK(hipStreamCreate(&stream));
    for (long step = 1; step <= count; step++) {
        for (long query = 0; query < queries; query++) CHECK(hipGetDevice(&device));
        scale<<<1, 256, 0, stream>>>(values, 2);
        shift<<<1, 256, 0, stream>>>(values, 1);
        CHECK(hipGetLastError());
        if (step % every == 0 || step == count) CHECK(hipStreamSynchronize(stream));
    }
    rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    std::printf("peak_kb %ld\n", usage.ru_maxrss);
}
