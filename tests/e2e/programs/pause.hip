// Works before, during and after a pause. Nothing waits at its edges, so work is in flight across both.
#include <thread>
#include <vector>

#include "check.h"
#include "roctx.h"

__global__ void before() {}
__global__ void during() {}
__global__ void after() {}

int main() {
    std::vector<char> host(32 << 20);
    char* device;
    CHECK(hipMalloc(&device, host.size()));
    roctxRangePushA("around");
    before<<<1, 64>>>();
    roctxProfilerPause(0);
    roctxMarkA("unheard");
    roctxRangePushA("unheard range");
    CHECK(hipMemcpy(device, host.data(), 32 << 20, hipMemcpyHostToDevice));
    roctxRangePop();
    std::thread([] { during<<<1, 64>>>(); }).join();
    during<<<1, 64>>>();
    roctxProfilerResume(0);
    roctxMarkA("heard");
    after<<<1, 64>>>();
    after<<<1, 64>>>();
    CHECK(hipMemcpy(device, host.data(), 24 << 20, hipMemcpyHostToDevice));
    CHECK(hipDeviceSynchronize());
    roctxRangePop();
}
