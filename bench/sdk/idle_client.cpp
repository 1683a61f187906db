// A client of rocprofiler-sdk that asks for what `gfxprof trace` does, and does nothing with it.
#include <rocprofiler-sdk/registration.h>
#include <rocprofiler-sdk/rocprofiler.h>

static void ignore(rocprofiler_callback_tracing_record_t, rocprofiler_user_data_t*, void*) {}

static int initialize(rocprofiler_client_finalize_t, void*) {
    rocprofiler_context_id_t context{};
    rocprofiler_create_context(&context);
    for (auto kind : {ROCPROFILER_CALLBACK_TRACING_HIP_RUNTIME_API, ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT,
                      ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH, ROCPROFILER_CALLBACK_TRACING_MEMORY_COPY})
        rocprofiler_configure_callback_tracing_service(context, kind, nullptr, 0, ignore, nullptr);
    return rocprofiler_start_context(context);
}

extern "C" rocprofiler_tool_configure_result_t* rocprofiler_configure(uint32_t, const char*, uint32_t, rocprofiler_client_id_t*) {
    static rocprofiler_tool_configure_result_t tool{sizeof tool, initialize, [](void*) {}, nullptr};
    return &tool;
}
