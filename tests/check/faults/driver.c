/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/check/faults/driver.h"

#include <dlfcn.h>
#include <ffi.h>
#include <gmodule.h>
#include <unistd.h>

#include "config.h"

Machine machine;

typedef Word (*Function)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);

typedef struct Hook {
    const char *name;
    const Rule *rule;
    Function function;
    ffi_cif signature;
    ffi_type *types[MAX_ARGUMENTS];
    void *entry;
} Hook;

static const Rule *find_rule(const char *name)
{
    const Rule *rule = machine.driver->rules;
    while (rule->pattern && !g_pattern_match_simple(rule->pattern, name))
        rule++;
    return rule;
}

static Word forward(const Hook *hook, const Word *a)
{
    const Rule *rule = hook->rule;
    const Word result =
        hook->function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10]);
    const bool created = rule->creates > 0 && !(int)result;
    const bool destroyed = rule->creates < 0 && (!rule->handle || a[rule->handle - 1]);
    if (created || destroyed)
        ledger_add(hook->name, rule->creates);
    if (rule->traits & CALL_ESSENTIAL &&
        (injector_loses_device() || machine.defect == DEFECT_HANGS))
        machine.driver->drain(a);
    return machine.driver->amend(hook->name, a, result);
}

/* Arguments past the function's own are whatever the stack holds, and are passed on unread. */
G_GNUC_NO_INLINE __attribute__((no_sanitize_address)) static void read_arguments(void **places,
                                                                                 Word *arguments)
{
    for (int i = 0; i < MAX_ARGUMENTS; i++)
        arguments[i] = *(Word *)places[i];
}

static void intercept(ffi_cif *signature, void *result, void **places, void *data)
{
    const Hook *hook = data;
    Word arguments[MAX_ARGUMENTS];
    read_arguments(places, arguments);

    const bool fails = injector_fails(hook->name, hook->rule->traits);
    if (!fails || hook->rule->runs_when_failing)
        *(Word *)result = forward(hook, arguments);
    if (fails)
        *(Word *)result =
            injector_loses_device() ? machine.driver->device_lost : machine.driver->out_of_memory;
}

static Hook *new_hook(const char *name, void *function)
{
    Hook *hook = g_new(Hook, 1);
    *hook = (Hook){g_intern_string(name), find_rule(name), (Function)function};
    for (int i = 0; i < MAX_ARGUMENTS; i++)
        hook->types[i] = &ffi_type_pointer;
    ffi_closure *closure = ffi_closure_alloc(sizeof *closure, &hook->entry);
    if (!closure ||
        ffi_prep_cif(&hook->signature, FFI_DEFAULT_ABI, MAX_ARGUMENTS, &ffi_type_pointer,
                     hook->types) ||
        ffi_prep_closure_loc(closure, &hook->signature, intercept, hook, hook->entry))
        g_error("libffi cannot make a hook for %s", name);
    return hook;
}

void *driver_hook(const char *name, void *function)
{
    G_LOCK_DEFINE_STATIC(hooks);
    static GData *hooks;
    const bool lacking = machine.defect == DEFECT_LACKS_FUNCTION &&
                         (g_str_equal(name, "cuMemCreate") || g_str_equal(name, "vkCreateFence"));
    function = machine.driver->substitute(name, function);
    if (!function || lacking)
        return NULL;

    g_autofree char *key = g_strdup_printf("%s %p", name, function);
    G_LOCK(hooks);
    Hook *hook = g_datalist_get_data(&hooks, key);
    if (!hook) {
        hook = new_hook(name, function);
        g_datalist_set_data(&hooks, key, hook);
    }
    G_UNLOCK(hooks);
    return hook->entry;
}

void *driver_symbol(const char *name)
{
#ifdef HAVE_CUDA
    if (machine.is_stub)
        return cuda_stub_function(name);
#endif
    return dlsym(dlopen(machine.driver->library, RTLD_LAZY), name);
}

__typeof__(g_module_open) __real_g_module_open, __wrap_g_module_open;
__typeof__(g_module_symbol) __real_g_module_symbol, __wrap_g_module_symbol;
__typeof__(access) __real_access, __wrap_access;

/* The plugin offers CUDA's memory only where it sees the device. */
int __wrap_access(const char *path, int mode)
{
    return machine.is_stub && g_str_equal(path, "/dev/nvidiactl") ? 0 : __real_access(path, mode);
}

GModule *__wrap_g_module_open(const char *name, GModuleFlags flags)
{
    static const char *const drivers[] = {"libcuda.so.1", "libvulkan.so.1", "libEGL.so.1", NULL};
    const bool is_driver = name && g_strv_contains(drivers, name);
    const bool installed = machine.driver && machine.defect != DEFECT_ABSENT &&
                           !g_strcmp0(name, machine.driver->library);
    if (installed && machine.is_stub)
        return __real_g_module_open(NULL, flags);
    return __real_g_module_open(is_driver && !installed ? "libabsent.so.1" : name, flags);
}

gboolean __wrap_g_module_symbol(GModule *module, const char *name, gpointer *symbol)
{
    __real_g_module_symbol(module, name, symbol);
    if (machine.driver && g_str_has_prefix(name, machine.driver->prefix))
        *symbol = driver_hook(name, *symbol);
    return *symbol != NULL;
}
