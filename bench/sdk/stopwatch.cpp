// Preloaded, it times each callback of the agent's where it runs, and prints the mean nanoseconds for each piece of work.
// The SDK's own cost is so much larger that a difference of whole runs would be noise.
#include <dlfcn.h>
#include <link.h>
#include <rocprofiler-sdk/rocprofiler.h>
#include <sys/mman.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <ctime>

enum Work { CALL, LAUNCH_CALL, WAIT, DISPATCH, WORKS };
static const char* NAMES[] = {"call", "launch", "wait", "dispatch"};
// No callback takes so long unless its thread was set aside. Taking a new chunk of the file is well below it.
constexpr long PREEMPTED_NS = 400'000;

static std::atomic<long> total_ns[WORKS], pieces[WORKS];

static long now() {
    timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

static void timed(rocprofiler_callback_tracing_record_t record, rocprofiler_user_data_t* word, void* callback) {
    // The second reading of the clock shows what the third costs.
    long before = now(), start = now();
    ((rocprofiler_callback_tracing_cb_t)callback)(record, word, nullptr);
    long ns = now() - start - (start - before);
    Work work = record.kind == ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH                   ? DISPATCH
                : record.operation == ROCPROFILER_HIP_RUNTIME_API_ID_hipLaunchKernel      ? LAUNCH_CALL
                : record.operation == ROCPROFILER_HIP_RUNTIME_API_ID_hipStreamSynchronize ? WAIT
                                                                                          : CALL;
    if (std::abs(ns) < PREEMPTED_NS || work == WAIT) total_ns[work] += ns;
    pieces[work] += record.phase == ROCPROFILER_CALLBACK_PHASE_ENTER;
}

static decltype(&rocprofiler_configure_callback_tracing_service) configure;

template <typename Operations>
static rocprofiler_status_t configure_timed(rocprofiler_context_id_t context, rocprofiler_callback_tracing_kind_t kind,
                                            Operations operations, size_t count, rocprofiler_callback_tracing_cb_t callback, void*) {
    bool is_timed = kind == ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH || kind == ROCPROFILER_CALLBACK_TRACING_HIP_RUNTIME_API;
    return configure(context, kind, operations, count, is_timed ? timed : callback, (void*)callback);
}

// The agent reads the SDK's own table of symbols, so no preloaded function would be found. This changes the table.
__attribute__((constructor)) static void intercept() {
    configure = rocprofiler_configure_callback_tracing_service;
    Dl_info library;
    ElfW(Sym)* symbol;
    dladdr1((void*)configure, &library, (void**)&symbol, RTLD_DL_SYMENT);
    mprotect((void*)((size_t)symbol & ~4095ul), 8192, PROT_READ | PROT_WRITE | PROT_EXEC);
    decltype(configure) replacement = configure_timed;
    symbol->st_value = (char*)replacement - (char*)library.dli_fbase;
}

__attribute__((destructor)) static void report() {
    for (int work = 0; work < WORKS; work++)
        if (pieces[work]) std::printf("%s %f\n", NAMES[work], double(total_ns[work]) / pieces[work]);
}
