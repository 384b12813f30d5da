#include "host/gpu_grant.h"

#include <string.h>

#include "util/number.h"
#include "util/text.h"

#define CUDA "CUDA_VISIBLE_DEVICES"
#define ROCR "ROCR_VISIBLE_DEVICES"
#define HIP "HIP_VISIBLE_DEVICES"
#define ORDINAL "GPU_DEVICE_ORDINAL"

const char *const mb_gpu_variables[] = {CUDA, ROCR, HIP, ORDINAL, NULL};

static bool is_from(const mb_value *gpu, const char *vendor)
{
    return g_strcmp0(mb_get_text(gpu, "vendor"), vendor) == 0;
}

static bool has_any_from(const mb_value *addresses, const char *vendor)
{
    for (size_t i = 0; i < mb_length(addresses); i++) {
        if (is_from(mb_item(addresses, i), vendor))
            return true;
    }
    return false;
}

/* As the runtimes do, this stops at -1 and the like; Slurm's word for none is NoDevFiles. */
static GPtrArray *split_tokens(const char *list)
{
    g_auto(GStrv) parts = g_strsplit(list, ",", -1);
    GPtrArray *tokens = mb_texts_new();

    for (char **part = parts; *part; part++) {
        const char *token = g_strstrip(*part);
        if (!g_ascii_isalnum(*token) || strcmp(token, "NoDevFiles") == 0 ||
            g_ascii_strcasecmp(token, "none") == 0)
            break;
        mb_texts_add_once(tokens, token);
    }
    return tokens;
}

/* A GPU that is split into MIG instances can be used only through them. */
static GPtrArray *all_tokens(const mb_value *addresses, const char *vendor)
{
    GPtrArray *tokens = mb_texts_new();

    for (size_t i = 0; i < mb_length(addresses); i++) {
        const mb_value *gpu = mb_item(addresses, i), *instances = mb_get(gpu, "mig");
        if (is_from(gpu, vendor) && mb_length(instances) == 0)
            g_ptr_array_add(tokens, g_strdup(mb_get_text(gpu, "index")));
        for (size_t n = 0; is_from(gpu, vendor) && n < mb_length(instances); n++)
            g_ptr_array_add(tokens, g_strdup(mb_text(mb_item(instances, n))));
    }
    return tokens;
}

/* HIP's list counts among what ROCR's has left. Two equal lists are meant to name the same GPUs. */
static GPtrArray *amd_tokens(const char *rocr, const char *hip)
{
    if (!rocr || !hip || strcmp(rocr, hip) == 0)
        return split_tokens(rocr ? rocr : hip);

    g_autoptr(GPtrArray) outer = split_tokens(rocr);
    g_autoptr(GPtrArray) inner = split_tokens(hip);
    GPtrArray *tokens = mb_texts_new();
    uint64_t position;
    for (guint i = 0; i < inner->len && mb_parse_count(inner->pdata[i], &position); i++) {
        if (position < outer->len)
            g_ptr_array_add(tokens, g_strdup(outer->pdata[position]));
    }
    return tokens;
}

static bool token_names(const char *token, const mb_value *gpu)
{
    const char *uuid = mb_get_text(gpu, "uuid");
    const mb_value *instances = mb_get(gpu, "mig");

    for (size_t i = 0; g_str_has_prefix(token, "MIG-") && i < mb_length(instances); i++) {
        if (g_str_has_prefix(mb_text(mb_item(instances, i)), token))
            return true;
    }
    return g_strcmp0(token, mb_get_text(gpu, "index")) == 0 ||
           (uuid && g_str_has_prefix(token, "GPU-") && g_str_has_prefix(uuid, token));
}

static const mb_value *address_of(const mb_value *addresses, const char *vendor, const char *token)
{
    for (size_t i = 0; i < mb_length(addresses); i++) {
        const mb_value *gpu = mb_item(addresses, i);
        if (is_from(gpu, vendor) && token_names(token, gpu))
            return mb_get(gpu, "pci");
    }
    return NULL;
}

mb_value *mb_gpu_grant(const mb_value *addresses, char **environment, bool only_listed)
{
    const char *cuda = g_environ_getenv(environment, CUDA);
    const char *rocr = g_environ_getenv(environment, ROCR);
    const char *hip = g_environ_getenv(environment, HIP);
    /* Unless told the vendor, Slurm sets CUDA's and ROCR's list alike, and never HIP's. */
    bool is_amd = !has_any_from(addresses, "nvidia") &&
                  (has_any_from(addresses, "amd") || hip || (rocr && !cuda));
    const char *vendor = is_amd ? "amd" : "nvidia";
    g_autoptr(GPtrArray) tokens = NULL;

    if (is_amd && (rocr || hip || cuda))
        tokens = amd_tokens(rocr, hip ? hip : cuda);
    else if (cuda)
        tokens = split_tokens(cuda);
    else
        tokens = all_tokens(only_listed ? NULL : addresses, vendor);

    mb_value *grant = mb_map();
    mb_set(grant, "vendor", mb_string(vendor));
    mb_value *gpus = mb_set(grant, "gpus", mb_list());
    for (guint i = 0; i < tokens->len; i++) {
        mb_value *gpu = mb_append(gpus, mb_map());
        mb_set(gpu, "token", mb_string(tokens->pdata[i]));
        mb_set(gpu, "pci", mb_value_ref(address_of(addresses, vendor, tokens->pdata[i])));
    }
    return grant;
}

void mb_gpu_confine(mb_gpu_vendor vendor, const GPtrArray *tokens, GPtrArray *env)
{
    g_autofree char *list = mb_texts_join(tokens, ",");
    g_autoptr(GString) positions = g_string_new(NULL);

    if (tokens->len == 0) {
        mb_texts_add(env, CUDA "=");
        mb_texts_add(env, ROCR "=");
        mb_texts_add(env, HIP "=-1");
    } else if (vendor == MB_NVIDIA) {
        mb_texts_add(env, CUDA "=%s", list);
        /* Otherwise CUDA counts from the fastest card, and an index would mean another GPU. */
        mb_texts_add(env, "CUDA_DEVICE_ORDER=PCI_BUS_ID");
    } else {
        for (guint i = 0; i < tokens->len; i++)
            g_string_append_printf(positions, "%s%u", i ? "," : "", i);
        mb_texts_add(env, ROCR "=%s", list);
        mb_texts_add(env, HIP "=%s", positions->str);
        mb_texts_add(env, CUDA);
        mb_texts_add(env, ORDINAL);
    }
}
