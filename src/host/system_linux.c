#include "host/system.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sched.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/io.h"
#include "util/files.h"
#include "util/text.h"

#define CPU_DIR "/sys/devices/system/cpu"
#define CGROUP_ROOT "/sys/fs/cgroup"
#define MAX_CPUS 8192
#define XFS_MAGIC 0x58465342

/* Counted as the Python MadBench does, so that its records match ours. */
void mb_system_add_cpus(mb_value *hardware)
{
    g_autoptr(GString) cpuinfo = mb_file_read("/proc/cpuinfo", 64U << 20, NULL);
    g_auto(GStrv) lines = g_strsplit(cpuinfo ? cpuinfo->str : "", "\n", -1);
    g_autoptr(GHashTable) cores = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const char *model = NULL, *package = NULL;
    cpu_set_t mask[MAX_CPUS / CPU_SETSIZE];
    gint64 n_logical = 0;

    for (char **line = lines; *line; line++) {
        char *colon = strchr(*line, ':');
        if (!colon)
            continue;
        *colon = '\0';

        const char *key = g_strstrip(*line), *value = g_strstrip(colon + 1);
        n_logical += strcmp(key, "processor") == 0;
        if (!model && strcmp(key, "model name") == 0)
            model = value;
        else if (strcmp(key, "physical id") == 0)
            package = value;
        else if (package && strcmp(key, "core id") == 0)
            g_hash_table_add(cores, g_strconcat(package, " ", value, NULL));
    }
    mb_set(hardware, "cpu_count_logical",
           mb_int(n_logical ? n_logical : sysconf(_SC_NPROCESSORS_ONLN)));
    if (sched_getaffinity(0, sizeof mask, mask) == 0)
        mb_set(hardware, "cpu_count_available", mb_int(CPU_COUNT_S(sizeof mask, mask)));
    if (model)
        mb_set(hardware, "cpu_model", mb_string(model));
    if (g_hash_table_size(cores) > 0)
        mb_set(hardware, "cpu_count_physical", mb_int(g_hash_table_size(cores)));
}

char *mb_system_libc_suffix(void)
{
    char name[64] = "";

    if (confstr(_CS_GNU_LIBC_VERSION, name, sizeof name) == 0 || !strchr(name, ' '))
        return g_strdup("");
    return g_strconcat("-with-glibc", strchr(name, ' ') + 1, NULL);
}

static char *read_setting(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char text[4096];

    return mb_read_start(path, text, sizeof text) ? g_strdup(g_strstrip(text)) : NULL;
}

static mb_value *governors(void)
{
    g_autoptr(GPtrArray) policies = mb_dir_list(CPU_DIR "/cpufreq", NULL);
    g_autoptr(GPtrArray) distinct = mb_texts_new();

    for (guint i = 0; policies && i < policies->len; i++) {
        g_autofree char *policy = g_build_filename(CPU_DIR "/cpufreq", policies->pdata[i], NULL);
        g_autofree char *governor = read_setting(policy, "scaling_governor");
        mb_texts_add_once(distinct, governor);
    }
    return distinct->len ? mb_string_take(mb_texts_join(distinct, ",")) : NULL;
}

mb_value *mb_system_cpu_settings(void)
{
    g_autofree char *boost = read_setting(CPU_DIR, "cpufreq/boost");
    g_autofree char *no_turbo = read_setting(CPU_DIR, "intel_pstate/no_turbo");
    g_autofree char *smt = read_setting(CPU_DIR, "smt/active");
    mb_value *settings = mb_map();

    mb_set(settings, "governor", governors());
    if (boost || no_turbo)
        mb_set(settings, "boost", mb_bool(boost ? *boost == '1' : *no_turbo == '0'));
    if (smt)
        mb_set(settings, "smt", mb_bool(*smt == '1'));
    return settings;
}

bool mb_system_is_node_local(const char *dir)
{
    static const unsigned long local_types[] = {EXT4_SUPER_MAGIC, XFS_MAGIC, BTRFS_SUPER_MAGIC,
                                                TMPFS_MAGIC, OVERLAYFS_SUPER_MAGIC};
    struct statfs info;

    if (statfs(dir, &info) != 0)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(local_types); i++) {
        if ((unsigned long)info.f_type == local_types[i])
            return true;
    }
    return false;
}

static bool write_control(const char *cgroup, const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(cgroup, name, NULL);
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    bool written = fd >= 0 && mb_write_all(fd, text, strlen(text)) == 0;

    if (fd >= 0)
        close(fd);
    return written;
}

static bool lists_memory(const char *cgroup, const char *name)
{
    g_autofree char *controllers = read_setting(cgroup, name);

    return controllers && strstr(controllers, "memory");
}

/* systemd marks a cgroup that it has delegated, as for `systemd-run --scope -p Delegate=yes`. */
static char *own_delegated_cgroup(void)
{
    g_autofree char *membership = read_setting("/proc/self", "cgroup");

    if (!membership || !g_str_has_prefix(membership, "0::/"))
        return NULL;

    g_autofree char *path = g_strconcat(CGROUP_ROOT, membership + strlen("0::"), NULL);
    g_autofree char *members = read_setting(path, "cgroup.procs");
    char mark = 0;
    if (getxattr(path, "user.delegate", &mark, 1) != 1)
        getxattr(path, "trusted.delegate", &mark, 1);
    if (mark != '1' || !members || strchr(members, '\n') ||
        !lists_memory(path, "cgroup.controllers"))
        return NULL;

    /* A cgroup that limits its children may hold no process itself. */
    g_autofree char *leaf = g_build_filename(path, "runner", NULL);
    if (mkdir(leaf, 0755) != 0 || !write_control(leaf, "cgroup.procs", "0") ||
        !write_control(path, "cgroup.subtree_control", "+memory"))
        return NULL;
    return g_steal_pointer(&path);
}

bool mb_system_find_cgroup(char **path, GError **error)
{
    const char *named = g_getenv("MADBENCH_CGROUP");

    if (!named || !*named) {
        *path = own_delegated_cgroup();
        return true;
    }
    if (!lists_memory(named, "cgroup.subtree_control") || access(named, W_OK) != 0)
        return mb_fail(error, MB_ERROR_INVALID,
                       "MADBENCH_CGROUP names %s, which is not a cgroup v2 that you may write, "
                       "with memory in its cgroup.subtree_control; correct or unset it",
                       named);
    *path = mb_path_resolve(named);
    return true;
}
