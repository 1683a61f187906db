// A program with a tool of its own, which counts its kernels. With -DFORCED it registers by a call, as PyTorch does.
#include <dlfcn.h>
#include <rocprofiler-sdk/registration.h>
#include <rocprofiler-sdk/rocprofiler.h>

#include <atomic>
#include <cstdio>

#include "work.h"

static std::atomic<int> launches;

static void count(rocprofiler_callback_tracing_record_t record, rocprofiler_user_data_t*, void*) {
    if (record.operation == ROCPROFILER_KERNEL_DISPATCH_ENQUEUE && record.phase == ROCPROFILER_CALLBACK_PHASE_ENTER) launches++;
}

static int initialize(rocprofiler_client_finalize_t, void*) {
    rocprofiler_context_id_t context{};
    return rocprofiler_create_context(&context) ||
           rocprofiler_configure_callback_tracing_service(context, ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH, nullptr, 0, count, nullptr) ||
           rocprofiler_start_context(context);
}

static rocprofiler_tool_configure_result_t* configure(uint32_t, const char*, uint32_t, rocprofiler_client_id_t* client) {
    static rocprofiler_tool_configure_result_t tool{sizeof tool, initialize, [](void*) {}, nullptr};
    client->name = "own tool";
    return &tool;
}

#ifndef FORCED
extern "C" rocprofiler_tool_configure_result_t* rocprofiler_configure(uint32_t version, const char* text, uint32_t priority,
                                                                      rocprofiler_client_id_t* client) {
    return configure(version, text, priority, client);
}
#endif

// HIP is loaded only now, since a tool must be known before the first runtime starts.
int main(int, char** words) {
#ifdef FORCED
    if (auto status = rocprofiler_force_configure(configure)) std::printf("%s\n", rocprofiler_get_status_name(status));
#endif
    void* library = dlopen(words[1], RTLD_NOW);
    if (!library) return 2;
    reinterpret_cast<decltype(&launch)>(dlsym(library, "launch"))(4, 1);
    std::printf("%d kernels\n", launches.load());
}
