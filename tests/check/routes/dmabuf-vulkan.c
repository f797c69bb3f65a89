/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* dma-bufs imported into Vulkan. Needs a driver that takes a memfd for one, as lavapipe 25 does. */
#include "kernels/vulkan/backend.h"
#include "tests/check/routes/dmabufs.h"

static gboolean imports_memfd(GppBackend *backend, GError **error)
{
    g_autoptr(RefPicture) picture = noise("GRAY8", 8, 8);
    g_autoptr(GstBuffer) frame = move_to_dmabufs(frame_new(picture), false);
    GppBlock block;
    if (!gpp_vulkan_import_dma_buf(backend, frame_fd(frame), 1, &block, error))
        return FALSE;
    gpp_backend_release(backend, &block);
    return TRUE;
}

int main(int argc, char **argv)
{
    start_tests(&argc, &argv);
    g_autoptr(GError) error = NULL;
    g_autoptr(GppBackend) backend =
        gpp_backend_open(GPP_BACKEND_VULKAN, &(GppBackendOptions){-1}, &error);
    if (!backend || !imports_memfd(backend, &error))
        return skip_tests(error->message);

    TCase *tests = tcase_create("dmabuf-vulkan");
    add_in_place_tests(tests);
    add_cache_tests(tests);
    return run_tests("vulkan", tests);
}
