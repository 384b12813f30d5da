#include "base/family.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/io.h"

const bool mb_family_is_visible = true;
const long mb_family_maxrss_per_kb = 1;

void mb_family_adopt_orphans(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

void mb_family_take_name(const char *name)
{
    prctl(PR_SET_NAME, name);
}

void mb_family_die_with_parent(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

typedef struct {
    pid_t *pids;
    size_t n, capacity;
} pid_list;

static void append_pid(pid_t pid, void *context)
{
    pid_list *list = context;

    if (list->n == list->capacity) {
        list->capacity = list->capacity * 2 + 64;
        list->pids = realloc(list->pids, list->capacity * sizeof *list->pids);
        if (!list->pids)
            abort();
    }
    list->pids[list->n++] = pid;
}

/* The entries of /proc, or of a task folder, that are numbers. */
static pid_list list_numbered(const char *path)
{
    pid_list list = {0};
    DIR *dir = opendir(path);

    if (!dir)
        return list;
    for (struct dirent *entry; (entry = readdir(dir));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0)
            append_pid(pid, &list);
    }
    closedir(dir);
    return list;
}

static void visit_children_of_thread(pid_t parent, pid_t thread, mb_family_visitor *visit,
                                     void *context)
{
    char path[64];
    pid_t pid = 0;

    snprintf(path, sizeof path, "/proc/%d/task/%d/children", parent, thread);
    FILE *children = fopen(path, "re");
    if (!children)
        return;
    for (int c; (c = getc(children)) != EOF;) {
        if (c != ' ') {
            pid = pid * 10 + (c - '0');
            continue;
        }
        visit(pid, context);
        pid = 0;
    }
    fclose(children);
}

/* Adds up the numbers after one or two labels in one of a process's files under /proc. */
static uint64_t sum_fields(pid_t pid, const char *file, const char *label, const char *other_label)
{
    char path[64], text[4096];
    uint64_t sum = 0;

    snprintf(path, sizeof path, "/proc/%d/%s", pid, file);
    if (!mb_read_start(path, text, sizeof text))
        return 0;
    for (const char *const *wanted = (const char *[]){label, other_label, NULL}; *wanted;
         wanted++) {
        const char *found = strstr(text, *wanted);
        sum += found ? strtoull(found + strlen(*wanted), NULL, 10) : 0;
    }
    return sum;
}

void mb_family_each_child(pid_t parent, mb_family_visitor *visit, void *context)
{
    /* Kernels built without CONFIG_PROC_CHILDREN leave only a scan of every process. */
    bool listed = access("/proc/thread-self/children", R_OK) == 0;
    char threads[64];

    snprintf(threads, sizeof threads, "/proc/%d/task", parent);
    pid_list found = list_numbered(listed ? threads : "/proc");
    for (size_t i = 0; i < found.n; i++) {
        if (listed)
            visit_children_of_thread(parent, found.pids[i], visit, context);
        else if (sum_fields(found.pids[i], "status", "\nPPid:", NULL) == (uint64_t)parent)
            visit(found.pids[i], context);
    }
    free(found.pids);
}

/* Listed in full before any is signalled, since a dying parent hands its children on. */
static pid_list list_descendants(pid_t ancestor)
{
    pid_list list = {0};

    mb_family_each_child(ancestor, append_pid, &list);
    for (size_t i = 0; i < list.n; i++)
        mb_family_each_child(list.pids[i], append_pid, &list);
    return list;
}

void mb_family_each_descendant(pid_t ancestor, mb_family_visitor *visit, void *context)
{
    pid_list list = list_descendants(ancestor);

    for (size_t i = 0; i < list.n; i++)
        visit(list.pids[i], context);
    free(list.pids);
}

bool mb_family_exceeds(uint64_t limit_bytes)
{
    pid_list list = list_descendants(getpid());
    uint64_t limit_kb = limit_bytes / 1024, resident_kb = 0, largest_kb = 0, share_kb = 0;

    for (size_t i = 0; i < list.n; i++) {
        uint64_t own_kb = sum_fields(list.pids[i], "status", "\nVmRSS:", "\nVmSwap:");
        resident_kb += own_kb;
        largest_kb = own_kb > largest_kb ? own_kb : largest_kb;
    }
    /* Sharing is costly to look up, as it walks page tables, so only when it decides. */
    for (size_t i = 0; resident_kb > limit_kb && largest_kb <= limit_kb && i < list.n; i++)
        share_kb += sum_fields(list.pids[i], "smaps_rollup", "\nPss:", "\nSwapPss:");
    free(list.pids);
    return largest_kb > limit_kb || share_kb > limit_kb;
}
