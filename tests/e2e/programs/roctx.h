// The part of ROCTX that the tests use.
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
void roctxMarkA(const char* message);
int roctxRangePushA(const char* message);
int roctxRangePop(void);
uint64_t roctxRangeStartA(const char* message);
void roctxRangeStop(uint64_t id);
int roctxNameOsThread(const char* name);
int roctxProfilerPause(uint64_t thread);
int roctxProfilerResume(uint64_t thread);
#ifdef __cplusplus
}
#endif
