/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "lib/memory/cuda/machine.h"

#include <gmodule.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

static int has_name(struct dl_phdr_info *library, size_t size, void *name)
{
    return strstr(library->dlpi_name, name) != NULL;
}

bool gpp_machine_has(const char *library, const char *const *files)
{
    for (; *files; files++)
        if (!access(*files, F_OK))
            return true;
    return dl_iterate_phdr(has_name, (void *)library);
}

bool gpp_machine_has_nvidia_gpu(void)
{
    static const char *const files[] = {
        "/dev/nvidiactl",
        "/proc/driver/nvidia/version", /* a server makes the device node only on first use */
        "/dev/nvgpu",                  /* Orin */
        "/usr/lib/wsl/lib/libcuda.so.1",
        NULL,
    };
    static int found;
    if (!g_atomic_int_get(&found) && gpp_machine_has("libcuda.so", files))
        g_atomic_int_set(&found, true);
    return g_atomic_int_get(&found);
}

gboolean gpp_load_symbols(const char *const *libraries, const GppSymbol *symbols, void *table,
                          GError **error)
{
    GModule *library = NULL;
    for (int i = 0; !library && libraries[i]; i++)
        library = g_module_open(libraries[i], G_MODULE_BIND_LAZY | G_MODULE_BIND_LOCAL);
    if (!library)
        return gpp_fail(error, GPP_ERROR_UNAVAILABLE, "%s cannot be loaded (%s). Install it",
                        libraries[0], g_module_error());
    g_module_make_resident(library);

    for (; symbols->name; symbols++)
        if (!g_module_symbol(library, symbols->name, G_STRUCT_MEMBER_P(table, symbols->offset)) &&
            !symbols->optional)
            return gpp_fail(error, GPP_ERROR_UNAVAILABLE, "%s has no %s. Update it", libraries[0],
                            symbols->name);
    return TRUE;
}

gboolean gpp_load_once(GOnce *once, GThreadFunc load, GError **error)
{
    const GError *failure = g_once(once, load, NULL);
    if (failure)
        g_propagate_error(error, g_error_copy(failure));
    return !failure;
}
