// A stand-in for AMD's ROCTX libraries. It prints how many calls reached it.
#include <stdatomic.h>
#include <stdio.h>

#include "roctx.h"

static atomic_ulong calls;
// Unlike the real ids, these show whose they are.
static atomic_ulong next_id = 700;
static _Thread_local int depth;

void roctxMarkA(const char* message) { calls++; }
int roctxRangePushA(const char* message) { return calls++, depth++; }
int roctxRangePop(void) { return calls++, depth ? --depth : -1; }
uint64_t roctxRangeStartA(const char* message) { return calls++, next_id++; }
void roctxRangeStop(uint64_t id) { calls++; }
int roctxNameOsThread(const char* name) { return calls++, 0; }
int roctxProfilerPause(uint64_t thread) { return calls++, 0; }
int roctxProfilerResume(uint64_t thread) { return calls++, 0; }

__attribute__((destructor)) static void report(void) { printf("%lu calls\n", calls); }
