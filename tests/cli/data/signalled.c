// A program that says which signals reach it, and two parents for it: an odd one, and a shell with a terminal.
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void say_signal(int number) {
    char line[] = {'0' + number / 10, '0' + number % 10, '\n'};
    if (write(1, line, sizeof line) < 0) _exit(1);
}

static void catch(int number) {
    struct sigaction action = {.sa_handler = say_signal, .sa_flags = SA_RESTART};
    sigfillset(&action.sa_mask);
    sigaction(number, &action, NULL);
}

// Repeats its input, and ends with it.
static int listen(const char* habit) {
    int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGUSR1, SIGUSR2, SIGTERM, SIGXCPU, SIGWINCH, 40};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) catch(numbers[i]);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (!strcmp(habit, "leaves")) setsid();
    if (!strcmp(habit, "stays-awake")) catch(SIGTSTP);
    if (!strcmp(habit, "tells-parent")) kill(getppid(), SIGUSR1);
    printf("%d %d %d\n", getpid(), getppid(), getpgrp());
    for (char line[99]; fgets(line, sizeof line, stdin);) printf("read %s", line);
    return 0;
}

static int report(void) {
    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    for (int number = 1; number <= SIGRTMAX; number++) {
        struct sigaction action;
        if (!sigaction(number, NULL, &action) && action.sa_handler == SIG_IGN) printf("ignores %d, ", number);
        if (sigismember(&mask, number) == 1) printf("blocks %d, ", number);
    }
    puts(fcntl(0, F_GETFD) < 0 ? "no input" : "input");
    return 0;
}

// Whoever runs the tests may ignore or block some.
static void start_afresh(void) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    for (int number = 1; number <= SIGRTMAX; number++) signal(number, SIG_DFL);
}

static void be_odd(void) {
    signal(SIGHUP, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_IGN);
    sigset_t mask;
    sigemptyset(&mask);
    sigaddset(&mask, SIGUSR1);
    sigaddset(&mask, SIGTERM);
    sigprocmask(SIG_SETMASK, &mask, NULL);
}

// Runs a foreground job. Each letter of `steps` is a key to press, or what to do or wait for.
static int be_shell(const char* steps, char** command) {
    int keys = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC), output[2], status, pid = 0, group = 0;
    if (keys < 0 || unlockpt(keys) || setsid() < 0 || pipe2(output, O_CLOEXEC)) return 1;
    int terminal = open(ptsname(keys), O_RDWR | O_CLOEXEC);
    pid_t job = fork();
    signal(SIGTTOU, SIG_IGN);
    if (!job) {
        setpgid(0, 0);
        tcsetpgrp(terminal, getpid());
        signal(SIGTTOU, SIG_DFL);
        dup2(terminal, 0);
        dup2(output[1], 1);
        execvp(command[0], command);
        _exit(1);
    }
    close(output[1]);
    alarm(120);
    FILE* said = fdopen(output[0], "r");
    char line[99];
    if (!fgets(line, sizeof line, said) || sscanf(line, "%d %*d %d", &pid, &group) != 2) return 1;
    puts(group == job ? "in the job" : "elsewhere");
    for (; *steps; steps++) {
        if (*steps == '<') {
            fputs(fgets(line, sizeof line, said) ? line : "silent\n", stdout);
        } else if (*steps == 'W') {
            waitpid(job, &status, WUNTRACED);
            if (WIFSTOPPED(status)) printf("stopped by %d\n", WSTOPSIG(status));
            else printf("ended with %d\n", status);
        } else if (*steps == 'F' || *steps == 'B') {
            tcsetpgrp(terminal, *steps == 'F' ? job : getpid());
            kill(-job, SIGCONT);
        } else if (*steps == 'S' || *steps == 'C' || *steps == 'U') {
            kill(job, *steps == 'S' ? SIGTSTP : *steps == 'C' ? SIGCONT : SIGUSR2);
        } else if (write(keys, steps, 1) != 1) {
            return 1;
        }
    }
    return 0;
}

int main(int count, char** words) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (!strcmp(words[1], "listen")) return listen(count > 2 ? words[2] : "");
    if (!strcmp(words[1], "report")) return report();
    start_afresh();
    if (!strcmp(words[1], "shell")) return be_shell(words[2], words + 3);
    if (!strncmp(words[1], "odd", 3)) be_odd();
    if (!strcmp(words[1], "odd-without-input")) close(0);
    execvp(words[2], words + 2);
    return 1;
}
