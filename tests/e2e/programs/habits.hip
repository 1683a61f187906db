// habits NAME: does one thing that the agent must follow.
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>
#include <dlfcn.h>

#include <cerrno>
#include <string>
#include <thread>
#include <vector>

#include "check.h"
#include "recording.h"

#include <hip/hip_ext.h>

__global__ void first(int*) {}
__global__ void second(int*) {}

static void launch(int times) {
    for (int i = 0; i < times; i++) first<<<dim3(3, 2), 64>>>(nullptr);
    CHECK(hipDeviceSynchronize());
}

static void copies() {
    std::vector<char> pageable(3 << 20);
    char *device, *pinned;
    hipStream_t stream;
    CHECK(hipStreamCreate(&stream));
    CHECK(hipMalloc(&device, 8 << 20));
    CHECK(hipHostMalloc(&pinned, 4 << 20));
    CHECK(hipMemcpy(device, pageable.data(), 1 << 20, hipMemcpyHostToDevice));
    CHECK(hipMemcpy(pageable.data(), device, 2 << 20, hipMemcpyDefault));
    CHECK(hipMemcpyAsync(device + (4 << 20), device, 3 << 20, hipMemcpyDeviceToDevice, stream));
    CHECK(hipMemcpyAsync(pinned, device, 4 << 20, hipMemcpyDeviceToHost, stream));
    second<<<5, 32, 0, stream>>>(nullptr);
    launch(1);
}

// One kernel in two sizes, of which the second then changes.
static void graph() {
    int* none = nullptr;
    void* arguments[] = {&none};
    hipKernelNodeParams kernel{};
    kernel.func = (void*)first, kernel.kernelParams = arguments, kernel.blockDim = 64;
    hipGraph_t graph;
    hipGraphNode_t early, late;
    hipGraphExec_t executable;
    CHECK(hipGraphCreate(&graph, 0));
    kernel.gridDim = 2;
    CHECK(hipGraphAddKernelNode(&late, graph, nullptr, 0, &kernel));
    kernel.gridDim = 1;
    CHECK(hipGraphAddKernelNode(&early, graph, nullptr, 0, &kernel));
    CHECK(hipGraphAddDependencies(graph, &early, &late, 1));
    CHECK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
    CHECK(hipGraphLaunch(executable, nullptr));
    CHECK(hipDeviceSynchronize());
    kernel.gridDim = 3;
    CHECK(hipGraphExecKernelNodeSetParams(executable, late, &kernel));
    CHECK(hipGraphLaunch(executable, nullptr));
    CHECK(hipDeviceSynchronize());
}

// As libraries and compilers launch kernels: from a code object, directly and in a graph.
static void module() {
    hipModule_t module;
    hipFunction_t function;
    hipStream_t stream;
    hipGraph_t graph;
    hipGraphExec_t executable;
    int* none = nullptr;
    void* arguments[] = {&none};
    CHECK(hipModuleLoad(&module, std::getenv("CODE_OBJECT")));
    CHECK(hipModuleGetFunction(&function, module, "_Z6secondPi"));
    CHECK(hipStreamCreate(&stream));
    CHECK(hipModuleLaunchKernel(function, 2, 3, 1, 64, 1, 1, 0, stream, arguments, nullptr));
    CHECK(hipExtModuleLaunchKernel(function, 512, 4, 1, 128, 1, 1, 0, stream, arguments, nullptr));
    CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    CHECK(hipModuleLaunchKernel(function, 7, 1, 1, 32, 1, 1, 0, stream, arguments, nullptr));
    CHECK(hipStreamEndCapture(stream, &graph));
    CHECK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
    CHECK(hipGraphLaunch(executable, stream));
    CHECK(hipStreamSynchronize(stream));
}

static void errors() {
    first<<<1, 5000>>>(nullptr);
    launch(1);
    errno = EDOM;
    first<<<1, 5000>>>(nullptr);
    int seen = errno;
    std::printf("%d %d\n", seen, hipGetLastError());
}

extern "C" int habit(const char* text) {
    std::string name = text;
    int device;
    if (name == "copies") copies();
    if (name == "module") module();
    if (name == "graph") graph();
    if (name == "errors") errors();
    if (name == "launch") launch(3);
    if (name == "backlog") launch(20000);
    if (name == "threads") {
        for (int round = 0; round < 25; round++) {
            std::thread one(launch, 2), other(launch, 2);
            one.join(), other.join();
        }
    }
    if (name == "fork") {
        launch(1);
        if (fork() == 0) _exit(hipGetDevice(&device));
        wait(nullptr);
        launch(1);
    }
    if (name == "exec") {
        launch(2);
        let_hip_report();
        execl("/proc/self/exe", "habits", "launch", nullptr);
    }
    if (name == "kill") {
        launch(5000);
        let_hip_report();
        raise(SIGKILL);
    }
    if (name == "quit") {
        launch(5000);
        _exit(7);
    }
    if (name == "stuck") {
        launch(2);
        let_hip_report();
        hipStream_t stream;
        CHECK(hipStreamCreate(&stream));
        CHECK(hipStreamAddCallback(stream, [](hipStream_t, hipError_t, void*) { for (;;) pause(); }, nullptr, 0));
        for (int i = 0; i < 4; i++) second<<<1, 64, 0, stream>>>(nullptr);
        _exit(7);
    }
    if (name == "hang") {
        launch(1);
        hipStream_t stream;
        CHECK(hipStreamCreate(&stream));
        CHECK(hipStreamAddCallback(stream, [](hipStream_t, hipError_t, void*) { for (;;) pause(); }, nullptr, 0));
        std::thread([] { wait_for_open_call(1), raise(SIGKILL); }).detach();
        CHECK(hipStreamSynchronize(stream));
    }
    if (name == "hurry") {
        launch(1);
        for (int i = 0; i < 10; i++) first<<<1, 64>>>(nullptr);
        _exit(0);
    }
    if (name == "rival") {
        launch(1);
        let_hip_report();
        int (*rival)(int, int, void*) = [](int, int, void*) { return -1; };
        ((void (*)(decltype(rival)))dlsym(RTLD_DEFAULT, "hipRegisterTracerCallback"))(rival);
        launch(1);
    }
    return 0;
}

int main(int, char** arguments) { return habit(arguments[1]); }
