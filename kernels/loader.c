/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "kernels/loader.h"

#include <gmodule.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

gboolean gpp_library_open(const GppLibrary *library, GError **error)
{
    GModule *module = NULL;
    g_autofree char *first_failure = NULL;
    for (const char *const *file = library->files; *file && !module; file++) {
        module = g_module_open(*file, G_MODULE_BIND_LAZY | G_MODULE_BIND_LOCAL);
        if (!module && !first_failure)
            first_failure = g_strdup(g_module_error());
    }
    if (!module)
        return gpp_fail(error, GPP_ERROR_UNAVAILABLE, "No %s was found (%s). %s", library->title,
                        first_failure, library->advice);
    g_module_make_resident(module);

    for (const GppSymbol *symbol = library->symbols; symbol->name; symbol++)
        if (!g_module_symbol(module, symbol->name, symbol->pointer) && !symbol->optional)
            return gpp_fail(error, GPP_ERROR_UNFIT, "The %s is too old: it has no %s. Update it",
                            library->title, symbol->name);
    return !library->start || library->start(error);
}

static gpointer open_and_keep_error(gpointer library)
{
    GError *error = NULL;
    gpp_library_open(library, &error);
    return error;
}

gboolean gpp_library_load(GppLibrary *library, GError **error)
{
    const GError *failure = g_once(&library->once, open_and_keep_error, library);
    if (failure)
        g_propagate_error(error, g_error_copy(failure));
    return !failure;
}

static int has_name(struct dl_phdr_info *library, size_t size, void *name)
{
    return strstr(library->dlpi_name, name) != NULL;
}

bool gpp_machine_has(const char *name, const char *const *files)
{
    for (; *files; files++)
        if (!access(*files, F_OK))
            return true;
    return dl_iterate_phdr(has_name, (void *)name);
}
