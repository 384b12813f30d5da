#include "host/hardware.h"

#include <netdb.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/utsname.h>

#include "host/system.h"

static const struct hostent *look_up_own_address(const char *host)
{
    struct addrinfo *found = NULL;
    const struct hostent *entry;

    if (getaddrinfo(host, NULL, &(struct addrinfo){.ai_family = AF_UNSPEC}, &found) != 0)
        return NULL;

    const void *address = found->ai_addr;
    if (found->ai_family == AF_INET6)
        entry = gethostbyaddr(&((const struct sockaddr_in6 *)address)->sin6_addr,
                              sizeof(struct in6_addr), AF_INET6);
    else
        entry = gethostbyaddr(&((const struct sockaddr_in *)address)->sin_addr,
                              sizeof(struct in_addr), AF_INET);
    freeaddrinfo(found);
    return entry;
}

/* The same answer as Python's socket.getfqdn(), since retries compare it with stored ones. */
static const char *full_name(const char *host)
{
    const struct hostent *entry = look_up_own_address(host);

    if (!entry)
        return host;
    for (char **alias = entry->h_aliases; !strchr(entry->h_name, '.') && *alias; alias++) {
        if (strchr(*alias, '.'))
            return *alias;
    }
    return entry->h_name;
}

mb_value *mb_hardware_record(void)
{
    g_autofree char *libc = mb_system_libc_suffix();
    mb_value *hardware = mb_map();
    struct utsname system;

    uname(&system);
    mb_set(hardware, "hostname", mb_string(g_get_host_name()));
    mb_set(hardware, "fqdn", mb_string(full_name(g_get_host_name())));
    mb_set(hardware, "cpu_arch", mb_string(system.machine));
    mb_system_add_cpus(hardware);
    mb_set(hardware, "platform",
           mb_string_take(g_strdup_printf("%s-%s-%s%s", system.sysname, system.release,
                                          system.machine, libc)));
    mb_set(hardware, "gpus", mb_list());
    if (g_getenv("CUDA_VISIBLE_DEVICES"))
        mb_set(hardware, "cuda_visible_devices", mb_string(g_getenv("CUDA_VISIBLE_DEVICES")));
    if (g_getenv("HIP_VISIBLE_DEVICES"))
        mb_set(hardware, "hip_visible_devices", mb_string(g_getenv("HIP_VISIBLE_DEVICES")));
    return hardware;
}

static void describe_gpus(GString *line, const mb_value *gpus)
{
    if (mb_length(gpus) == 0)
        g_string_append(line, "no GPU detected");
    for (size_t first = 0, next = 0; first < mb_length(gpus); first = next) {
        const mb_value *name = mb_get(mb_item(gpus, first), "name");
        const char *memory = mb_get_text(mb_item(gpus, first), "memory_mb");
        do
            next++;
        while (next < mb_length(gpus) && mb_value_equal(mb_get(mb_item(gpus, next), "name"), name));
        g_string_append_printf(line, "%s%zu× %s", first ? ", " : "", next - first, mb_word(name));
        if (memory)
            g_string_append_printf(line, " (%sMB)", memory);
    }
}

char *mb_hardware_describe(const mb_value *hardware)
{
    const char *physical = mb_get_text(hardware, "cpu_count_physical");
    const char *logical = mb_word(mb_get(hardware, "cpu_count_logical"));
    const char *available = mb_get_text(hardware, "cpu_count_available");
    const char *visible = mb_get_text(hardware, "cuda_visible_devices");
    GString *line = g_string_new(NULL);

    g_string_printf(line, "%s (%s) | ", mb_word(mb_get(hardware, "hostname")),
                    mb_word(mb_get(hardware, "fqdn")));
    if (physical)
        g_string_append_printf(line, "%sc/", physical);
    g_string_append_printf(line, "%st CPU", logical);
    if (available && strcmp(available, logical) != 0)
        g_string_append_printf(line, ", %s available", available);
    if (mb_get_text(hardware, "cpu_model"))
        g_string_append_printf(line, " (%s)", mb_get_text(hardware, "cpu_model"));
    g_string_append(line, " | ");
    describe_gpus(line, mb_get(hardware, "gpus"));
    if (!visible)
        visible = mb_get_text(hardware, "hip_visible_devices");
    if (visible)
        g_string_append_printf(line, " | visible=%s", visible);
    return g_string_free(line, FALSE);
}
