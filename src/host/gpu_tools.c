#include "host/gpu_tools.h"

#include <stdlib.h>
#include <string.h>

#include "util/json.h"
#include "util/number.h"
#include "util/process.h"
#include "util/text.h"

static const char *const nvidia_queries[] = {
    "--query-gpu=index,name,memory.total,driver_version,compute_cap",
    "--query-gpu=index,name,memory.total,driver_version",
    "--query-gpu=index,name,memory.total",
    "--query-gpu=index,name",
};

/* NULL for a tool that is not installed or was not needed. */
struct mb_gpu_probe {
    mb_command *nvidia, *nvidia_addresses, *nvidia_listing;
    mb_command *rocm, *rocm_driver, *rocm_addresses;
    mb_command *amd;
};

static mb_command *start_tool(GPtrArray *commands, const char *const *argv)
{
    g_autofree char *path = g_find_program_in_path(argv[0]);
    mb_command *command = path ? mb_command_start(argv, NULL, NULL) : NULL;

    if (command)
        g_ptr_array_add(commands, command);
    return command;
}

#define START(commands, ...) start_tool(commands, (const char *const[]){__VA_ARGS__, NULL})

static mb_command *start_nvidia_query(GPtrArray *commands, const char *query)
{
    return START(commands, "nvidia-smi", query, "--format=csv,noheader,nounits");
}

mb_gpu_probe *mb_gpu_probe_start(bool with_addresses, GPtrArray *commands)
{
    mb_gpu_probe *probe = g_new0(mb_gpu_probe, 1);

    probe->nvidia = start_nvidia_query(commands, nvidia_queries[0]);
    if (probe->nvidia && with_addresses) {
        probe->nvidia_addresses = start_nvidia_query(commands, "--query-gpu=index,uuid,pci.bus_id");
        probe->nvidia_listing = START(commands, "nvidia-smi", "-L");
    }
    probe->rocm =
        START(commands, "rocm-smi", "--showproductname", "--showmeminfo", "vram", "--json");
    if (probe->rocm)
        probe->rocm_driver = START(commands, "rocm-smi", "--showdriverversion", "--json");
    if (probe->rocm && with_addresses)
        probe->rocm_addresses =
            START(commands, "rocm-smi", "--showbus", "--showuniqueid", "--json");
    probe->amd =
        START(commands, "amd-smi", "static", "--asic", "--vram", "--driver", "--bus", "--json");
    return probe;
}

static const char *output_of(const mb_command *command)
{
    return command && command->status == 0 ? command->out->str : "";
}

/* NULL for what the tools print in place of a value: N/A, [Not Supported] and the like. */
static mb_value *known_text(const char *text)
{
    return text && *text && *text != '[' && strcmp(text, "N/A") != 0 ? mb_string(text) : NULL;
}

static mb_value *mebibytes(const char *text, uint64_t per_mebibyte)
{
    uint64_t amount;

    return mb_parse_count(text, &amount) ? mb_int((gint64)(amount / per_mebibyte)) : mb_null();
}

static mb_value *add_gpu(mb_value *gpus, const char *vendor, gint64 index)
{
    mb_value *gpu = mb_append(gpus, mb_map());

    mb_set(gpu, "vendor", mb_string(vendor));
    mb_set(gpu, "index", mb_int(index));
    return gpu;
}

/* The lines that start with an index, as lists of cells. */
static mb_value *nvidia_rows(const mb_command *command)
{
    g_auto(GStrv) lines = g_strsplit(output_of(command), "\n", -1);
    mb_value *rows = mb_list();

    for (char **line = lines; *line; line++) {
        g_auto(GStrv) cells = g_strsplit(*line, ",", -1);
        uint64_t index;
        for (char **cell = cells; *cell; cell++)
            g_strstrip(*cell);
        if (mb_parse_count(cells[0], &index) && cells[1])
            mb_append(rows, mb_strings((const char *const *)cells));
    }
    return rows;
}

static const char *cell(const mb_value *row, size_t index)
{
    return mb_text(mb_item(row, index));
}

/* An old driver refuses the whole query over one field that it does not know. */
static mb_value *nvidia_rows_with_fallback(const mb_command *first)
{
    g_autoptr(GPtrArray) commands = g_ptr_array_new_with_free_func((GDestroyNotify)mb_command_free);
    const mb_command *last = first;
    mb_value *rows = nvidia_rows(last);

    for (size_t i = 1;
         last && !last->timed_out && mb_length(rows) == 0 && i < G_N_ELEMENTS(nvidia_queries);
         i++) {
        mb_command *command = start_nvidia_query(commands, nvidia_queries[i]);
        mb_commands_wait(&command, 1, MB_PROBE_TIMEOUT_NS, true);
        mb_value_unref(rows);
        rows = nvidia_rows(last = command);
    }
    return rows;
}

static void record_nvidia(const mb_gpu_probe *probe, mb_value *gpus)
{
    g_autoptr(mb_value) rows = nvidia_rows_with_fallback(probe->nvidia);

    for (size_t i = 0; i < mb_length(rows); i++) {
        const mb_value *row = mb_item(rows, i);
        mb_value *gpu = add_gpu(gpus, "nvidia", g_ascii_strtoll(cell(row, 0), NULL, 10));
        mb_set(gpu, "name", mb_string(cell(row, 1)));
        mb_set(gpu, "memory_mb", mebibytes(cell(row, 2), 1));
        mb_set(gpu, "driver_version", known_text(cell(row, 3)));
        mb_set(gpu, "compute_cap", known_text(cell(row, 4)));
    }
}

/* Warnings may come before the JSON. */
static mb_value *json_of(const mb_command *command)
{
    const char *start = output_of(command);

    while (start && *start != '{' && *start != '[') {
        start = strchr(start, '\n');
        start = start ? start + 1 : NULL;
    }
    return start ? mb_json_parse(NULL, start, strlen(start), NULL) : NULL;
}

/* Releases of rocm-smi differ in the names of keys, and in their case. */
static const char *first_text(const mb_value *map, const char *const *keys)
{
    for (; *keys && mb_kind_of(map) == MB_MAP; keys++) {
        for (size_t i = 0; i < mb_length(map); i++) {
            g_autoptr(mb_value) known = known_text(mb_text(mb_item(map, i)));
            if (known && g_ascii_strcasecmp(mb_text(mb_key(map, i)), *keys) == 0)
                return mb_text(mb_item(map, i));
        }
    }
    return NULL;
}

#define FIRST_TEXT(map, ...) first_text(map, (const char *const[]){__VA_ARGS__, NULL})

/* Sorted as text, card10 before card2, as in the records that the Python MadBench wrote. */
static GPtrArray *rocm_card_names(const mb_value *report)
{
    GPtrArray *names = g_ptr_array_new();

    for (size_t i = 0; mb_kind_of(report) == MB_MAP && i < mb_length(report); i++) {
        if (g_str_has_prefix(mb_text(mb_key(report, i)), "card"))
            g_ptr_array_add(names, (char *)mb_text(mb_key(report, i)));
    }
    mb_texts_sort(names);
    return names;
}

static gint64 rocm_card_index(const char *name)
{
    return g_ascii_strtoll(name + strlen("card"), NULL, 10);
}

static size_t record_rocm(const mb_gpu_probe *probe, mb_value *gpus)
{
    g_autoptr(mb_value) report = json_of(probe->rocm);
    g_autoptr(mb_value) driver = json_of(probe->rocm_driver);
    g_autoptr(GPtrArray) names = rocm_card_names(report);
    const char *version = FIRST_TEXT(mb_get(driver, "system"), "Driver version", "Kernel version");

    for (guint i = 0; i < names->len; i++) {
        const mb_value *card = mb_get(report, names->pdata[i]);
        const char *name =
            FIRST_TEXT(card, "Card series", "Card model", "Card SKU", "Product Name");
        mb_value *gpu = add_gpu(gpus, "amd", rocm_card_index(names->pdata[i]));
        mb_set(gpu, "name", mb_string(name ? name : "unknown"));
        mb_set(gpu, "memory_mb",
               mebibytes(FIRST_TEXT(card, "VRAM Total Memory (B)", "VRAM Total Memory"), 1 << 20));
        mb_set(gpu, "driver_version", known_text(version));
    }
    return names->len;
}

/* Older releases print the list bare. */
static mb_value *amd_smi_cards(const mb_gpu_probe *probe)
{
    g_autoptr(mb_value) report = json_of(probe->amd);

    return mb_value_ref(mb_kind_of(report) == MB_LIST ? report : mb_get(report, "gpu_data"));
}

static void record_amd_smi(const mb_gpu_probe *probe, mb_value *gpus)
{
    g_autoptr(mb_value) cards = amd_smi_cards(probe);

    for (size_t i = 0; i < mb_length(cards); i++) {
        const mb_value *card = mb_item(cards, i);
        const char *name = FIRST_TEXT(mb_get(card, "asic"), "market_name");
        mb_value *gpu = add_gpu(gpus, "amd", mb_get_int(card, "gpu", (gint64)i));
        mb_set(gpu, "name", mb_string(name ? name : "unknown"));
        mb_set(gpu, "memory_mb",
               mebibytes(mb_get_text(mb_get(mb_get(card, "vram"), "size"), "value"), 1));
        mb_set(gpu, "driver_version", known_text(mb_get_text(mb_get(card, "driver"), "version")));
    }
}

mb_value *mb_gpu_probe_record(const mb_gpu_probe *probe)
{
    mb_value *gpus = mb_list();

    record_nvidia(probe, gpus);
    if (record_rocm(probe, gpus) == 0)
        record_amd_smi(probe, gpus);
    return gpus;
}

/* In `nvidia-smi -L`, a GPU's MIG instances follow it on indented lines. */
static mb_value *mig_ids(const mb_command *listing, gint64 gpu_index)
{
    g_auto(GStrv) lines = g_strsplit(output_of(listing), "\n", -1);
    mb_value *ids = mb_list();
    gint64 current = -1;

    for (char **line = lines; *line; line++) {
        const char *id = strstr(*line, "MIG-");
        if (g_str_has_prefix(*line, "GPU "))
            current = g_ascii_strtoll(*line + strlen("GPU "), NULL, 10);
        else if (id && current == gpu_index)
            mb_append(ids, mb_string_take(g_strndup(id, strcspn(id, ") "))));
    }
    return ids;
}

static size_t address_rocm(const mb_gpu_probe *probe, mb_value *gpus)
{
    g_autoptr(mb_value) report = json_of(probe->rocm);
    g_autoptr(mb_value) addresses = json_of(probe->rocm_addresses);
    g_autoptr(GPtrArray) names = rocm_card_names(report);

    for (guint i = 0; i < names->len; i++) {
        const mb_value *card = mb_get(addresses, names->pdata[i]);
        const char *id = FIRST_TEXT(card, "Unique ID");
        mb_value *gpu = add_gpu(gpus, "amd", rocm_card_index(names->pdata[i]));
        mb_set(gpu, "pci", known_text(FIRST_TEXT(card, "PCI Bus")));
        if (id && g_str_has_prefix(id, "0x"))
            mb_set(gpu, "uuid", mb_string_take(g_strconcat("GPU-", id + 2, NULL)));
    }
    return names->len;
}

mb_value *mb_gpu_probe_addresses(const mb_gpu_probe *probe)
{
    g_autoptr(mb_value) rows = nvidia_rows(probe->nvidia_addresses);
    mb_value *gpus = mb_list();

    for (size_t i = 0; i < mb_length(rows); i++) {
        const mb_value *row = mb_item(rows, i);
        gint64 index = g_ascii_strtoll(cell(row, 0), NULL, 10);
        mb_value *gpu = add_gpu(gpus, "nvidia", index);
        mb_set(gpu, "uuid", known_text(cell(row, 1)));
        mb_set(gpu, "pci", known_text(cell(row, 2)));
        mb_set(gpu, "mig", mig_ids(probe->nvidia_listing, index));
    }

    g_autoptr(mb_value) cards = address_rocm(probe, gpus) == 0 ? amd_smi_cards(probe) : NULL;
    for (size_t i = 0; i < mb_length(cards); i++) {
        const mb_value *card = mb_item(cards, i);
        mb_value *gpu = add_gpu(gpus, "amd", mb_get_int(card, "gpu", (gint64)i));
        mb_set(gpu, "pci", known_text(mb_get_text(mb_get(card, "bus"), "bdf")));
    }
    return gpus;
}
