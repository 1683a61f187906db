// steps STEP...: takes each step in turn. TIMESxGROUPS launches kernels and waits for them.
// A child takes the steps between `fork` and `join`, and its parent waits for it and takes the rest.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

static volatile sig_atomic_t terminations;

static void count_termination(int number) { terminations++; }

// The file tells the test that the handler is in place. A second signal gets a second in which to arrive.
static void await_termination(void) {
    signal(SIGTERM, count_termination);
    fclose(fopen("ready", "w"));
    while (!terminations) usleep(10000);
    for (int turn = 0; turn < 100; turn++) usleep(10000);
    printf("%d SIGTERM\n", terminations);
    fflush(stdout);
    signal(SIGTERM, SIG_DFL);
}

int main(int count, char** words) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    // It must not wait for ever if its test is interrupted.
    alarm(1200);
    for (char** step = words + 1; *step; step++) {
        int times, groups, status;
        if (sscanf(*step, "%dx%d", &times, &groups) == 2) launch(times, groups);
        else if (sscanf(*step, "stuck=%d", &times) == 1) launch_stuck(times);
        else if (!strcmp(*step, "exit")) exit(0);
        else if (!strcmp(*step, "_exit")) _exit(0);
        else if (!strcmp(*step, "kill")) raise(SIGKILL);
        else if (!strcmp(*step, "segv")) raise(SIGSEGV);
        else if (!strcmp(*step, "term")) raise(SIGTERM);
        else if (!strcmp(*step, "abort")) abort();
        else if (!strcmp(*step, "await")) await_termination();
        else if (!strcmp(*step, "exec")) *step = words[0], execv(words[0], step);
        else if (!strcmp(*step, "fork")) {
            if (fork() == 0) continue;
            if (wait(&status) < 0) return 3;
            if (status) printf("child status %d\n", status);
            while (strcmp(*step, "join")) step++;
        } else return 2;
    }
}
