/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The allocations that may fail, and threads. The linker's --wrap sends the plugin's calls here and
 * leaves other libraries' alone. Leaks of g_try_*() memory are left to LeakSanitizer. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "tests/check/faults/injector.h"

__typeof__(g_try_malloc) __real_g_try_malloc, __wrap_g_try_malloc;
__typeof__(g_try_malloc0) __real_g_try_malloc0, __wrap_g_try_malloc0;
__typeof__(g_try_malloc_n) __real_g_try_malloc_n, __wrap_g_try_malloc_n;
__typeof__(g_try_malloc0_n) __real_g_try_malloc0_n, __wrap_g_try_malloc0_n;
__typeof__(g_try_realloc) __real_g_try_realloc, __wrap_g_try_realloc;
__typeof__(g_thread_try_new) __real_g_thread_try_new, __wrap_g_thread_try_new;
__typeof__(g_thread_join) __real_g_thread_join, __wrap_g_thread_join;
__typeof__(posix_memalign) __real_posix_memalign, __wrap_posix_memalign;
__typeof__(free) __real_free, __wrap_free;
__typeof__(pthread_create) __real_pthread_create, __wrap_pthread_create;
__typeof__(pthread_join) __real_pthread_join, __wrap_pthread_join;

gpointer __wrap_g_try_malloc(gsize size)
{
    return injector_fails("g_try_malloc", CALL_HOST) ? NULL : __real_g_try_malloc(size);
}

gpointer __wrap_g_try_malloc0(gsize size)
{
    return injector_fails("g_try_malloc0", CALL_HOST) ? NULL : __real_g_try_malloc0(size);
}

gpointer __wrap_g_try_malloc_n(gsize count, gsize size)
{
    return injector_fails("g_try_malloc_n", CALL_HOST) ? NULL : __real_g_try_malloc_n(count, size);
}

gpointer __wrap_g_try_malloc0_n(gsize count, gsize size)
{
    return injector_fails("g_try_malloc0_n", CALL_HOST) ? NULL
                                                        : __real_g_try_malloc0_n(count, size);
}

gpointer __wrap_g_try_realloc(gpointer data, gsize size)
{
    return injector_fails("g_try_realloc", CALL_HOST) ? NULL : __real_g_try_realloc(data, size);
}

int __wrap_posix_memalign(void **data, size_t alignment, size_t size)
{
    const int failure = injector_fails("posix_memalign", CALL_HOST)
                            ? ENOMEM
                            : __real_posix_memalign(data, alignment, size);
    ledger_add("posix_memalign", !failure);
    return failure;
}

void __wrap_free(void *data)
{
    ledger_add("free", -(data != NULL));
    __real_free(data);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*func)(void *), void *data)
{
    const int failure = injector_fails("pthread_create", CALL_HOST)
                            ? EAGAIN
                            : __real_pthread_create(thread, attributes, func, data);
    ledger_add("pthread_create", !failure);
    return failure;
}

int __wrap_pthread_join(pthread_t thread, void **result)
{
    ledger_add("pthread_join", -1);
    return __real_pthread_join(thread, result);
}

GThread *__wrap_g_thread_try_new(const char *name, GThreadFunc func, gpointer data, GError **error)
{
    if (injector_fails("g_thread_try_new", CALL_HOST)) {
        g_set_error_literal(error, G_THREAD_ERROR, G_THREAD_ERROR_AGAIN, g_strerror(EAGAIN));
        return NULL;
    }
    GThread *thread = __real_g_thread_try_new(name, func, data, error);
    ledger_add("g_thread_try_new", thread != NULL);
    return thread;
}

gpointer __wrap_g_thread_join(GThread *thread)
{
    ledger_add("g_thread_join", -1);
    return __real_g_thread_join(thread);
}
