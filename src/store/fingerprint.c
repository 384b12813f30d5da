#include "store/fingerprint.h"

#include <string.h>

#include "util/text.h"
#include "util/yaml_write.h"

static char *gpu_set(const mb_value *hardware)
{
    const mb_value *gpus = mb_get(hardware, "gpus");
    g_autoptr(GPtrArray) names = mb_texts_new();

    for (size_t i = 0; i < mb_length(gpus); i++) {
        const mb_value *gpu = mb_item(gpus, i);
        mb_texts_add(names, "%s %s (%s MB)", mb_word(mb_get(gpu, "vendor")),
                     mb_word(mb_get(gpu, "name")), mb_word(mb_get(gpu, "memory_mb")));
    }
    return names->len ? mb_texts_join(names, " + ") : g_strdup("none");
}

static const char *core_count(const mb_value *hardware)
{
    const char *physical = mb_get_text(hardware, "cpu_count_physical");

    return physical ? physical : mb_word(mb_get(hardware, "cpu_count_logical"));
}

static void compare(GPtrArray *differences, const char *what, const char *before, const char *now)
{
    if (strcmp(before, now) != 0)
        mb_texts_add(differences, "%s is %s, not %s", what, now, before);
}

char *mb_hardware_difference(const mb_value *before, const mb_value *now, bool interchangeable)
{
    static const char *const keys[] = {"cpu_model", "cpu_arch", "hostname", "fqdn"};
    g_autoptr(GPtrArray) differences = mb_texts_new();
    g_autofree char *gpus_before = gpu_set(before);
    g_autofree char *gpus_now = gpu_set(now);

    for (size_t i = 0; i < (interchangeable ? 2 : G_N_ELEMENTS(keys)); i++)
        compare(differences, keys[i], mb_word(mb_get(before, keys[i])),
                mb_word(mb_get(now, keys[i])));
    compare(differences, "the core count", core_count(before), core_count(now));
    compare(differences, "gpus", gpus_before, gpus_now);
    return differences->len ? mb_texts_join(differences, "; ") : NULL;
}

char *mb_hardware_class(const mb_value *hardware)
{
    g_autofree char *gpus = gpu_set(hardware);

    return g_strjoin("; ", mb_word(mb_get(hardware, "cpu_model")),
                     mb_word(mb_get(hardware, "cpu_arch")), core_count(hardware), gpus, NULL);
}

bool mb_try_ran_on_slurm(const mb_try *try)
{
    return g_strcmp0(mb_get_text(try->record, "backend"), "slurm") == 0;
}

static bool same_machine(const mb_try *a, const mb_try *b)
{
    g_autofree char *difference =
        mb_hardware_difference(mb_get(a->record, "hardware"), mb_get(b->record, "hardware"),
                               mb_try_ran_on_slurm(a) && mb_try_ran_on_slurm(b));

    return difference == NULL;
}

bool mb_metadata_write(const mb_run_folder *folder, const char *test_name, GError **error)
{
    return mb_metadata_write_with(folder, test_name, NULL, error);
}

bool mb_metadata_write_with(const mb_run_folder *folder, const char *test_name,
                            const mb_value *first_keys, GError **error)
{
    g_autoptr(GArray) numbers = mb_try_numbers(folder);
    g_autoptr(GPtrArray) founders = g_ptr_array_new_with_free_func((GDestroyNotify)mb_try_free);
    g_autoptr(mb_value) metadata = mb_map();
    g_autofree char *path = g_build_filename(folder->dir, "metadata.yml", NULL);

    mb_merge(metadata, first_keys);
    mb_set(metadata, "test_name", mb_string(test_name));
    mb_set(metadata, "n_tries", mb_int(numbers->len));

    mb_value *groups = mb_set(metadata, "hardware_index", mb_list());
    for (guint i = 0; i < numbers->len; i++) {
        g_autoptr(mb_try) try = mb_try_load(folder, g_array_index(numbers, unsigned, i));
        guint group = 0;
        if (!mb_try_has_started(try))
            continue;
        while (group < founders->len && !same_machine(founders->pdata[group], try))
            group++;
        if (group == founders->len) {
            mb_value *entry = mb_append(groups, mb_map());
            mb_set(entry, "hardware", mb_value_ref(mb_get(try->record, "hardware")));
            mb_set(entry, "tries", mb_list());
        }
        mb_append((mb_value *)mb_get(mb_item(groups, group), "tries"), mb_string(try->name));
        if (group == founders->len)
            g_ptr_array_add(founders, g_steal_pointer(&try));
    }
    return mb_yaml_save(path, metadata, error);
}
